// Bloom's threshold, at half size. It keeps only the light above 1, so the rest stays exact.
// The target is padded, and the picture is mirrored there. Repeating its last row would make a light
// flare as it crossed that.
#include "scene_light.glsl"

const float MAX_BRIGHTNESS = 40.0;  // or a highlight one pixel wide would flicker across the screen

uniform vec2 screen_size;

vec3 light_to_bloom() {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 at = floor(gl_FragCoord.xy) * 2.0 + vec2(i & 1, i >> 1) + 0.5;
        vec3 light = scene_sample(1.0 - abs(mod(at / screen_size, 2.0) - 1.0), i % sample_count).rgb;
        float peak = max(max(light.r, light.g), max(light.b, 1.0));
        sum += light * min(peak - 1.0, MAX_BRIGHTNESS) / peak;
    }
    return sum / 4.0;
}
