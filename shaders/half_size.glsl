// Effects that are worked out at half size before the lit pass. A texel's alpha is its depth.
#include "eye.glsl"

const float DEEPEST = 6e4;  // a 16-bit float holds little more

// Each pixel of a 4x4 block starts its samples at another place; the blur then averages the block.
float stagger(ivec2 pixel) {
    ivec2 p = pixel & 3;
    int mixed = p.x ^ p.y;
    return (float((mixed & 1) << 3 | (p.y & 1) << 2 | (mixed & 2) | p.y >> 1) + 0.5) / 16.0;
}

// Next to nothing for a texel on another surface, so that outlines stay clean.
float depth_likeness(float depth, float other) {
    float apart = abs(depth - other) / max(min(depth, other), 1e-9);
    return 1.0 / (1.0 + 400.0 * min(apart * apart, 1e9));
}

// An effect at this pixel, for a surface at this depth.
vec3 enlarged(sampler2D effect, float depth) {
    ivec2 size = textureSize(effect, 0);
    vec2 at = gl_FragCoord.xy / screen_size * vec2(size) - 0.5;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i & 1, i >> 1), nearness = 1.001 - abs(at - corner);
        vec4 texel = texelFetch(effect, clamp(ivec2(corner), ivec2(0), size - 1), 0);
        float likeness = depth_likeness(min(depth, DEEPEST), texel.a);
        sum += vec4(texel.rgb, 1.0) * nearness.x * nearness.y * likeness;
    }
    return sum.rgb / sum.a;
}
