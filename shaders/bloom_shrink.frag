// Fills all the levels of bloom's source at once. Each texel is the mean of what it covers.
#include "bloom.glsl"

uniform sampler2D bloom_source;  // as large as the first level

out vec4 pixel;

void main() {
    ivec2 first_size = textureSize(bloom_source, 0);
    vec2 at;
    int level = drawn_level(first_size, at);
    bool is_unused = at.x > level_size(first_size, level).x;
    int shift = is_unused ? 0 : max(level - 1, 0), side = 1 << shift, tap = 0;  // a tap averages four texels
    vec3 sum = vec3(0.0);
    do {
        vec2 within = (vec2(tap & (side - 1), tap >> shift) + 0.5) / float(side);
        sum += textureLod(bloom_source, (floor(at) + within) / level_size(first_size, level), 0.0).rgb;
    } while (++tap < side * side);
    pixel = vec4(sum / float(side * side), 1.0);
}
