// Enlarges bloom's levels to the size of the first, and adds them up.
#include "bloom.glsl"

uniform sampler2D bloom_levels;
uniform ivec2 first_size;
uniform int level_count;
uniform float spread;  // the share of each level that comes from the wider ones

out vec4 pixel;

vec3 tap(int level, vec2 at) {
    return read_level(bloom_levels, first_size, level, at);
}

// A cubic B-spline over 4x4 texels, in four bilinear taps. `at` is in the level's texels.
vec3 bicubic(int level, vec2 at) {
    vec2 before = floor(at - 0.5) + 0.5, t = at - before, s = 1.0 - t;
    vec2 weight = (1.0 + t * (3.0 + t * (3.0 - 2.0 * t))) / 6.0;  // of the two texels after `at`
    vec4 taps = vec4(before - s * s * s / (6.0 - 6.0 * weight), before + 1.0 + t * t * t / (6.0 * weight));
    return mix(
        mix(tap(level, taps.xy), tap(level, taps.zy), weight.x),
        mix(tap(level, taps.xw), tap(level, taps.zw), weight.x),
        weight.y);
}

void main() {
    vec3 sum = vec3(0.0);
    int level = level_count - 1;
    do {
        vec3 light = bicubic(level, gl_FragCoord.xy / float(1 << level));
        sum = level == level_count - 1 ? light : mix(light, sum, spread);
    } while (--level >= 0);
    pixel = vec4(sum, 1.0);
}
