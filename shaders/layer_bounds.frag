// Turns what peel.frag found in a pixel's samples into the slab of one layer.
#include "see_through.glsl"

uniform sampler2D peeled;
uniform sampler2DMS peeled_samples;  // read in place of `peeled` with MSAA
uniform int sample_count;

const float SAME_SURFACE = 8.0;  // pixel heights of depth
const float ROUNDING = 1e-5;  // of the depth. Surfaces in one plane then share a slab, and do not flicker

out vec2 pixel;

vec2 peeled_sample(int index) {
    ivec2 here = ivec2(gl_FragCoord.xy);
    return (MULTISAMPLED ? texelFetch(peeled_samples, here, index) : texelFetch(peeled, here, 0)).xy;
}

void main() {
    vec2 nearest = vec2(NO_SURFACE, -1.0);
    for (int i = 0; i < sample_count; i++) {
        vec2 found = peeled_sample(i);
        if (found.x > 0.0 && found.x < nearest.x) nearest = found;
    }
    // Triangles that meet in the pixel lie side by side, so one layer serves them all.
    float pixel_height = 2.0 * length(camera_up) * (ORTHOGRAPHIC ? 1.0 : nearest.x) / screen_size.y;
    float end = nearest.x;
    if (MULTISAMPLED) for (int i = 0; i < sample_count; i++) {
        vec2 found = peeled_sample(i);
        if (found.y == nearest.y && found.x < nearest.x + SAME_SURFACE * pixel_height) end = max(end, found.x);
    }
    pixel = vec2(slab_at(ivec2(gl_FragCoord.xy)).y, end + ROUNDING * (end + 0.05 * length(camera_position)));
}
