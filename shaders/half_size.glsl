// Helpers for the effects that are drawn at half size before the lit pass. In their targets, a
// texel's alpha is its view depth.
#include "eye.glsl"

uniform sampler2DArray half_size_effects;  // a layer for each: see engine/render/slots.py

const float MAX_DEPTH = 6e4;  // a 16-bit float holds little more

// Returns a 4x4 Bayer matrix's value, from 0 to 1. Each pixel of a block offsets its samples by
// it, and the blur then averages the block.
float bayer_offset(ivec2 pixel) {
    ivec2 p = pixel & 3;
    int mixed = p.x ^ p.y;
    return (float((mixed & 1) << 3 | (p.y & 1) << 2 | (mixed & 2) | p.y >> 1) + 0.5) / 16.0;
}

// Returns a bilateral weight. It is near 0 for a texel on another surface, so outlines stay clean.
float depth_weight(float depth, float other) {
    float apart = abs(depth - other) / max(min(depth, other), 1e-9);
    return 1.0 / (1.0 + 400.0 * min(apart * apart, 1e9));
}

// Returns a half-size effect at this pixel, by bilateral upsampling for a surface at this depth.
vec3 upsample(int layer, float depth) {
    ivec2 size = textureSize(half_size_effects, 0).xy;
    vec2 at = gl_FragCoord.xy / screen_size * vec2(size) - 0.5;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i & 1, i >> 1), bilinear = 1.001 - abs(at - corner);
        vec4 texel = texelFetch(half_size_effects, ivec3(clamp(ivec2(corner), ivec2(0), size - 1), layer), 0);
        float weight = depth_weight(min(depth, MAX_DEPTH), texel.a);
        sum += vec4(texel.rgb, 1.0) * bilinear.x * bilinear.y * weight;
    }
    return sum.rgb / sum.a;
}
