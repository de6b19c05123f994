// Fills all of bloom's levels, each by blurring the source's level that is twice its size.
#include "bloom.glsl"

uniform sampler2D bloom_shrunk;
uniform ivec2 first_size;

out vec4 pixel;

// The weights 2, 7, 12, 15, 15, 12, 7, 2, as bilinear taps. They keep a light's centre where it is,
// so its glow does not jump from texel to texel as it moves.
const vec4 OFFSETS = vec4(-49.0, -17.0, 17.0, 49.0) / 18.0;
const vec4 WEIGHTS = vec4(1.0, 3.0, 3.0, 1.0) / 8.0;

void main() {
    vec2 at;
    int level = drawn_level(first_size, at);
    pixel = vec4(0.0);
    if (at.x > level_size(first_size, level).x) return;
    vec3 sum = vec3(0.0);
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            sum += WEIGHTS[x] * WEIGHTS[y] * read_level(bloom_shrunk, 2 * first_size, level, 2.0 * at + vec2(OFFSETS[x], OFFSETS[y]));
        }
    }
    pixel = vec4(sum, 1.0);
}
