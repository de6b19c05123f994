// What the air does to a colour on its way to the eye.
#include "eye.glsl"

uniform vec3 fog_color;
uniform float fog_density;
uniform sampler2D scattered_light;  // at half size; alpha is the depth that each ray reached

const float DEEPEST_RAY = 6e4;  // a 16-bit float holds little more

// Next to nothing for a ray that ended on another surface, so that beams keep clean outlines.
float depth_likeness(float depth, float other) {
    float apart = abs(depth - other) / min(depth, other);
    return 1.0 / (1.0 + 400.0 * apart * apart);
}

vec3 scattered_before(float depth) {
    ivec2 size = textureSize(scattered_light, 0);
    vec2 at = gl_FragCoord.xy / screen_size * vec2(size) - 0.5;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i & 1, i >> 1), nearness = 1.001 - abs(at - corner);
        vec4 ray = texelFetch(scattered_light, clamp(ivec2(corner), ivec2(0), size - 1), 0);
        float likeness = depth_likeness(min(depth, DEEPEST_RAY), ray.a);
        sum += vec4(ray.rgb, 1.0) * nearness.x * nearness.y * likeness;
    }
    return sum.rgb / sum.a;
}

vec3 through_fog(vec3 color, vec3 position) {
    if (!FOG) return color;
    color = mix(fog_color, color, exp(-fog_density * distance(position, eye_position)));
    return SCATTERING ? color + scattered_before(depth_of(position)) : color;
}
