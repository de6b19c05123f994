// Adds bloom to the HDR target, tone maps it, and resolves MSAA.
#include "display.glsl"
#include "scene_light.glsl"

uniform sampler2D bloom_source;
uniform sampler2D bloom_sum;
uniform float bloom;
uniform float spread;  // the share of the glow that comes from `bloom_sum`
uniform vec2 screen_size;
uniform vec3 background;

in vec2 screen;
out vec4 pixel;

vec3 glow() {
    vec2 at = screen * screen_size / vec2(2 * textureSize(bloom_source, 0));  // both are padded
    return bloom * mix(textureLod(bloom_source, at, 0.0).rgb, textureLod(bloom_sum, at, 0.0).rgb, spread);
}

void main() {
    vec3 added = BLOOM ? glow() : vec3(0.0);
    vec3 lost = background - tone_map(background), sum = vec3(0.0);
    // Each sample is tone mapped by itself, or one bright one would leave an edge jagged.
    int index = 0;
    do {
        vec4 light = scene_sample(screen, index);
        // The background colour is shown as it was picked. A cut-out writes a quarter or more.
        sum += tone_map(light.rgb + added) + lost * max(1.0 - 4.0 * light.a, 0.0);
    } while (MULTISAMPLED && ++index < sample_count);
    pixel = vec4(encode_and_dither(sum / float(sample_count)), 1.0);
}
