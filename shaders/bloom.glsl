// The layout of bloom's levels. Each is exactly half as large as the last, and they are stacked
// from the bottom of one texture. engine/systems/post_pass.py gives the sizes.

vec2 level_size(ivec2 first_size, int level) {
    return vec2(first_size >> level);
}

vec2 level_corner(ivec2 first_size, int level) {
    return vec2(0.0, 2 * (first_size.y - (first_size.y >> level)));
}

// Returns the level that this fragment is drawn into, and its place there in texels.
int drawn_level(ivec2 first_size, out vec2 at) {
    int level = int(-log2(1.0 - gl_FragCoord.y / float(2 * first_size.y)));
    at = gl_FragCoord.xy - level_corner(first_size, level);
    return level;
}

// Reads a level bilinearly, at a place in its texels that is clamped to its edges.
vec3 read_level(sampler2D levels, ivec2 first_size, int level, vec2 at) {
    vec2 texel = level_corner(first_size, level) + clamp(at, vec2(0.5), level_size(first_size, level) - 0.5);
    return textureLod(levels, texel / vec2(textureSize(levels, 0)), 0.0).rgb;
}
