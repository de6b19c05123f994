// Screen-space ambient occlusion, at half size. It writes 1 where nothing is in the way.
#include "half_size.glsl"

const int TAPS = 12;
const float RADIUS = 0.09;  // of the picture's height, so that it suits a scene of any size
const float BIAS = 0.15;  // the sine of a slope that still counts as flat
const float STRENGTH = 2.4;  // the taps find under half of what surrounds the foot of a wall

uniform sampler2D prepass_depth;

out vec4 pixel;

// Returns the position that a texel of the depth buffer shows, relative to the camera.
vec3 point_at(ivec2 texel) {
    ivec2 size = textureSize(prepass_depth, 0);
    texel = clamp(texel, ivec2(0), size - 1);
    ViewRay view_ray = view_ray_through((vec2(texel) + 0.5) / vec2(size));
    return view_ray.origin + view_ray.direction * linear_depth(texelFetch(prepass_depth, texel, 0).r);
}

// Returns a vector along the surface. It uses the nearer of two neighbours, since the further may
// be across an edge, or off the screen.
vec3 tangent(ivec2 here, vec3 point, ivec2 axis) {
    vec3 ahead = point_at(here + axis) - point, behind = point - point_at(here - axis);
    bool is_ahead = behind == vec3(0.0) || ahead != vec3(0.0) && length(ahead) < length(behind);
    return is_ahead ? ahead : behind;
}

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    vec3 point = point_at(here);
    float depth = dot(point, camera_forward);
    float radius = 2.0 * RADIUS * length(camera_up) * (ORTHOGRAPHIC ? 1.0 : depth);
    vec3 normal = cross(tangent(here, point, ivec2(1, 0)) / radius, tangent(here, point, ivec2(0, 1)) / radius);
    normal /= max(length(normal), 1e-18);

    float occluded = 0.0, texels = RADIUS * float(textureSize(prepass_depth, 0).y);
    for (int i = 0; i < TAPS; i++) {
        float angle = 2.39996323 * float(i) + 6.2831853 * bayer_offset(here);
        float tap_radius = 1.0 + texels * (float(i) + bayer_offset(here.yx + 1)) / float(TAPS);
        vec3 offset = (point_at(here + ivec2(round(tap_radius * vec2(cos(angle), sin(angle))))) - point) / radius;
        float gap = max(length(offset), 1e-6);
        // What is far in front, such as a post before a wall, occludes nothing.
        occluded += max(dot(offset, normal) / gap - BIAS, 0.0) * smoothstep(0.0, 1.0, 2.0 - gap);
    }
    pixel = vec4(vec3(exp(-STRENGTH * occluded / float(TAPS))), min(depth, MAX_DEPTH));
}
