// Helpers for the effects that are drawn at half size before the lit pass. In their targets, a
// texel's alpha is its view depth.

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
