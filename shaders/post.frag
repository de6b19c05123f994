// Adds bloom to the HDR target, tone maps it, and resolves MSAA.
#include "display.glsl"
#include "scene_light.glsl"

uniform sampler2D bloom_texture;
uniform float bloom;
uniform vec3 background;

in vec2 screen;
out vec4 pixel;

void main() {
    vec3 added = BLOOM ? bloom * textureLod(bloom_texture, screen, 0.0).rgb : vec3(0.0);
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
