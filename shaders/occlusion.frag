// How open each point is to light from all round, judged from the depths near it on screen.
#include "half_size.glsl"

const int TAPS = 12;
const float REACH = 0.09;  // of the picture's height, so that it suits a scene of any size
const float LEVEL = 0.15;  // the sine of a slope that still counts as flat
const float STRENGTH = 2.4;  // the taps find under half of what surrounds the foot of a wall

uniform sampler2D scene_depth;

out vec4 pixel;

// From the eye.
vec3 point_at(ivec2 texel) {
    ivec2 size = textureSize(scene_depth, 0);
    texel = clamp(texel, ivec2(0), size - 1);
    Sight sight = sight_through((vec2(texel) + 0.5) / vec2(size));
    return sight.start + sight.step * unpacked_depth(texelFetch(scene_depth, texel, 0).r);
}

// Along the surface. Of the two neighbours, the further may be across an edge, or off the screen.
vec3 tangent(ivec2 here, vec3 point, ivec2 axis) {
    vec3 ahead = point_at(here + axis) - point, behind = point - point_at(here - axis);
    bool is_ahead = behind == vec3(0.0) || ahead != vec3(0.0) && length(ahead) < length(behind);
    return is_ahead ? ahead : behind;
}

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    vec3 point = point_at(here);
    float depth = dot(point, eye_forward);
    float reach = 2.0 * REACH * length(eye_up) * (ORTHOGRAPHIC ? 1.0 : depth);
    vec3 normal = cross(tangent(here, point, ivec2(1, 0)) / reach, tangent(here, point, ivec2(0, 1)) / reach);
    normal /= max(length(normal), 1e-18);

    float closed = 0.0, texels = REACH * float(textureSize(scene_depth, 0).y);
    for (int i = 0; i < TAPS; i++) {
        float angle = 2.39996323 * float(i) + 6.2831853 * stagger(here);
        float out_by = 1.0 + texels * (float(i) + stagger(here.yx + 1)) / float(TAPS);
        vec3 way = (point_at(here + ivec2(round(out_by * vec2(cos(angle), sin(angle))))) - point) / reach;
        float gap = max(length(way), 1e-6);
        // What is far in front, such as a post before a wall, shuts out nothing.
        closed += max(dot(way, normal) / gap - LEVEL, 0.0) * smoothstep(0.0, 1.0, 2.0 - gap);
    }
    pixel = vec4(vec3(exp(-STRENGTH * closed / float(TAPS))), min(depth, DEEPEST));
}
