// The light that fog scatters in front of one layer of see-through surfaces, at half size.
#include "scattering.glsl"
#include "see_through.glsl"

in vec2 screen;
out vec4 pixel;

void main() {
    float depth = NO_SURFACE;
    for (int i = 0; i < 4; i++) {
        float end = slab_at(2 * ivec2(gl_FragCoord.xy) + ivec2(i & 1, i >> 1)).y;
        if (end > 0.0) depth = min(depth, end);
    }
    pixel = vec4(0.0, 0.0, 0.0, MAX_DEPTH);
    if (depth < NO_SURFACE) pixel = scattered_before(screen, depth);
}
