// The layout of bloom's levels. The first is a quarter of the picture's size, each is half as large
// as the last, and they are stacked from the bottom of one texture.

// Returns a level's size, given the first one's. Each halves exactly: see engine/systems/post_pass.py.
ivec2 level_size(ivec2 first, int level) {
    return first >> level;
}

int level_bottom(ivec2 first, int level) {
    return 2 * (first.y - level_size(first, level).y);
}
