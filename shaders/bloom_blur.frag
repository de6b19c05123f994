// Fills all of bloom's levels, each by blurring the mip level that is twice its size.
#include "bloom.glsl"

uniform sampler2D bloom_source;

out vec4 pixel;

// The weights 2, 7, 12, 15, 15, 12, 7, 2, as bilinear taps. They keep a light's centre where it is,
// so its glow does not jump from texel to texel as it moves.
const vec4 OFFSETS = vec4(-49.0, -17.0, 17.0, 49.0) / 36.0;
const vec4 WEIGHTS = vec4(1.0, 3.0, 3.0, 1.0) / 8.0;

void main() {
    ivec2 first = textureSize(bloom_source, 0) / 2;
    int level = int(-log2(1.0 - gl_FragCoord.y / float(2 * first.y)));
    vec2 size = vec2(level_size(first, level)), at = gl_FragCoord.xy - vec2(0, level_bottom(first, level));
    if (at.x > size.x) discard;
    vec3 sum = vec3(0.0);
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            vec2 tap = (at + vec2(OFFSETS[x], OFFSETS[y])) / size;
            sum += WEIGHTS[x] * WEIGHTS[y] * textureLod(bloom_source, tap, float(level)).rgb;
        }
    }
    pixel = vec4(sum, 1.0);
}
