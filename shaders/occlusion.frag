// Screen-space ambient occlusion, at half size. It writes 1 where nothing is in the way.
#include "depth_geometry.glsl"
#include "half_size.glsl"

const int TAPS = 12;
const float RADIUS = 0.09;  // of the picture's height, so that it suits a scene of any size
const float BIAS = 0.15;  // the sine of a slope that still counts as flat
const float STRENGTH = 2.4;  // the taps find under half of what surrounds the foot of a wall
const mat2 GOLDEN_TURN = mat2(-0.73736888, 0.67549029, -0.67549029, -0.73736888);  // by 137.5 degrees

out vec4 pixel;

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    vec3 point = point_at(here);
    float depth = dot(point, camera_forward);
    float radius = 2.0 * RADIUS * length(camera_up) * (ORTHOGRAPHIC ? 1.0 : depth);
    vec3 normal = normal_at(here, point);

    float occluded = 0.0, texels = RADIUS * float(textureSize(prepass_depth, 0).y);
    float angle = 6.2831853 * bayer_offset(here), first_step = bayer_offset(here.yx + 1);
    vec2 direction = vec2(cos(angle), sin(angle));
    for (int i = 0; i < TAPS; i++) {
        float tap_radius = 1.0 + texels / float(TAPS) * (float(i) + first_step);
        vec3 offset = (point_at(here + ivec2(round(tap_radius * direction))) - point) * (1.0 / radius);
        float gap = max(length(offset), 1e-6);
        direction = GOLDEN_TURN * direction;
        // What is far in front, such as a post before a wall, occludes nothing.
        occluded += max(dot(offset, normal) / gap - BIAS, 0.0) * smoothstep(0.0, 1.0, 2.0 - gap);
    }
    pixel = vec4(vec3(exp(-STRENGTH * occluded / float(TAPS))), min(depth, MAX_DEPTH));
}
