// Walking through the lamps that may reach a pixel. engine/lighting/clusters.py makes the masks.
#include "lights.glsl"

uniform usampler2D cluster_masks;
uniform vec2 cluster_slicing;  // 1 / the nearest depth, and slices an octave

struct LampWalk {
    ivec3 masks;  // where those of the column, the row and the slice start
    int summaries_read;
    uint words_left;  // of the last summary read
    int word;
    uint lamps_left;  // of that word
    int light;
};

int mask_words() {
    return max((light_count - sun_count + 31) / 32, 1);
}

int summary_words() {
    return (mask_words() + 31) / 32;
}

uint common_bits(ivec3 indices) {
    return texelFetch(cluster_masks, data_coordinate(indices.x), 0).r
         & texelFetch(cluster_masks, data_coordinate(indices.y), 0).r
         & texelFetch(cluster_masks, data_coordinate(indices.z), 0).r;
}

// GLSL 3.30 has no findLSB, but a power of two as a float carries the answer in its exponent.
int take_lowest_bit(inout uint bits) {
    uint lowest = bits & (~bits + 1u);
    bits ^= lowest;
    return int(floatBitsToUint(float(lowest)) >> 23u) - 127;
}

// The lamps anywhere along the ray through a point of the screen, which runs from 0 to 1.
LampWalk lamps_along(vec2 screen) {
    ivec2 grid = ivec2(CLUSTER_COLUMNS, CLUSTER_ROWS);
    ivec2 cell = min(ivec2(screen * vec2(grid)), grid - 1) + ivec2(0, CLUSTER_COLUMNS);
    return LampWalk(cell.xyy * (summary_words() + mask_words()), 0, 0u, 0, 0u, sun_count - 1);
}

LampWalk lamps_at(vec2 screen, float depth) {
    LampWalk walk = lamps_along(screen);
    float slice = log2(max(depth * cluster_slicing.x, 1.0)) * cluster_slicing.y;
    int mask = CLUSTER_COLUMNS + CLUSTER_ROWS + min(int(slice), CLUSTER_SLICES - 1);
    walk.masks.z = mask * (summary_words() + mask_words());
    return walk;
}

// Moves `walk.light` on to the next lamp, if there is one.
bool next_lamp(inout LampWalk walk) {
    if (!LAMPS) return false;
    if (!MANY_LIGHTS) return ++walk.light < light_count;
    while (walk.lamps_left == 0u) {
        while (walk.words_left == 0u) {
            if (walk.summaries_read == summary_words()) return false;
            walk.words_left = common_bits(walk.masks + walk.summaries_read++);
        }
        walk.word = 32 * (walk.summaries_read - 1) + take_lowest_bit(walk.words_left);
        walk.lamps_left = common_bits(walk.masks + summary_words() + walk.word);
    }
    walk.light = sun_count + 32 * walk.word + take_lowest_bit(walk.lamps_left);
    return true;
}
