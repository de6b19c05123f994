// Resolves the HDR target's MSAA, for a pass that samples it before it is tone mapped.
//
// A plain average would let one bright sample take over its pixel, and leave bright edges jagged.
// So this writes the light that tone maps to the average of the tone mapped samples.
#include "display.glsl"
#include "scene_light.glsl"

in vec2 screen;
out vec4 pixel;

float peak_of(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

// Returns a sample as post.frag would show it. The background colour is not tone mapped.
vec3 as_shown(vec4 light) {
    return light.a == 0.0 ? min(light.rgb, 1.0) : tone_map(light.rgb);
}

void main() {
    vec4 first = scene_sample(screen, 0), sum = first;
    vec3 shown = as_shown(first);
    float darkest = peak_of(first.rgb), brightest = darkest;
    for (int index = 1; index < sample_count; index++) {
        vec4 light = scene_sample(screen, index);
        sum += light;
        shown += as_shown(light);
        darkest = min(darkest, peak_of(light.rgb));
        brightest = max(brightest, peak_of(light.rgb));
    }
    pixel = sum / float(sample_count);
    // Where the samples are alike, the plain average is the exact one.
    if (brightest > max(SHOULDER, 1.25 * darkest)) pixel.rgb = undo_tone_map(shown / float(sample_count));
}
