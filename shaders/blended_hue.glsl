// The colour that a blended surface gives to the light that passes it.

// Its alpha alone says how much passes. The hue comes in with alpha, and is whole at a half.
vec3 blended_hue(vec3 color, float alpha) {
    const float NEAR_BLACK = 0.002;  // a colour this dark has no hue
    color = max(color, 0.0) + NEAR_BLACK;
    return mix(vec3(1.0), color / max(color.r, max(color.g, color.b)), min(2.0 * alpha, 1.0));
}
