// Loops over the lights that may reach a pixel. engine/lighting/clusters.py makes the masks.
//
// Loops test at their end: a software rasteriser runs the whole body even after a test has failed.
#include "lights.glsl"

uniform int first_local_light;
uniform int light_count;
uniform int first_mask_texel;  // in `light_data`
uniform vec2 cluster_slicing;  // 1 / the nearest depth, and the slices for each doubling of depth

const uvec4 NONE = uvec4(0u);  // a word of a mask is a texel: 128 bits

void visit(Light light);  // the shader that includes this file defines it

// A cluster is the indices of three masks: a column's, a row's and a depth slice's. This returns one
// with no slice, which covers the whole ray through `screen` (from 0 to 1).
ivec3 cluster_along(vec2 screen) {
    ivec2 grid = ivec2(CLUSTER_COLUMNS, CLUSTER_ROWS);
    return (min(ivec2(screen * vec2(grid)), grid - 1) + ivec2(0, CLUSTER_COLUMNS)).xyy;
}

ivec3 cluster_at(vec2 screen, float depth) {
    int slice = int(log2(max(depth * cluster_slicing.x, 1.0)) * cluster_slicing.y);
    int mask = CLUSTER_COLUMNS + CLUSTER_ROWS + min(slice, CLUSTER_SLICES - 1);
    return ivec3(cluster_along(screen).xy, mask);
}

uvec4 common_bits(ivec3 indices) {
    return light_data_texel(indices.x) & light_data_texel(indices.y) & light_data_texel(indices.z);
}

Light local_light(int word, int bit) {
    return Light(first_local_light + 128 * word + bit, LOOPED_LOCAL_LIGHTS);
}

// Returns those of one word's lights that shine on a point. A cluster has more, as masks are loose.
uvec4 lights_reaching(vec3 position, int word, uvec4 lights) {
    uvec4 reaching = NONE;
    do {
        uvec4 before = lights;
        if (may_reach(local_light(word, take_lowest_bit(lights)), position)) reaching |= before ^ lights;
    } while (lights != NONE);
    return reaching;
}

void visit_local_lights(ivec3 cluster, bool has_position, vec3 position) {
    int word_count = (light_count - first_local_light + 127) >> 7, summary_count = (word_count + 127) >> 7;
    ivec3 starts = first_mask_texel + cluster * (summary_count + word_count);
    bool has_one_word = (LOOPED_LOCAL_LIGHTS & ONE_WORD_FEATURE) != 0 || word_count == 1;
    int summary = 0;
    do {
        uvec4 words = has_one_word ? uvec4(1u, 0u, 0u, 0u) : common_bits(starts + summary);
        if (words != NONE) do {
            int word = has_one_word ? 0 : 128 * summary + take_lowest_bit(words);
            uvec4 lights = common_bits(starts + summary_count + word);
            if ((LOOPED_LOCAL_LIGHTS & TESTED_FIRST_FEATURE) != 0 && has_position && lights != NONE) {
                lights = lights_reaching(position, word, lights);
            }
            if (lights != NONE) do {
                visit(local_light(word, take_lowest_bit(lights)));
            } while (lights != NONE);
        } while (!has_one_word && words != NONE);
    } while (!has_one_word && ++summary < summary_count);
}

void visit_unclustered_lights() {
    if (UNROLLED_COUNT > 0) visit(Light(0, UNROLLED_0));
    if (UNROLLED_COUNT > 1) visit(Light(1, UNROLLED_1));
    if (UNROLLED_COUNT > 2) visit(Light(2, UNROLLED_2));
    if (UNROLLED_COUNT > 3) visit(Light(3, UNROLLED_3));
    int sun = UNROLLED_COUNT;
    if (LOOPED_SUNS != 0) if (sun < first_local_light) do {
        visit(Light(sun, LOOPED_SUNS));
    } while (++sun < first_local_light);
}

// Calls `visit` for the unrolled lights, then the other suns, then the cluster's local lights.
void visit_lights(ivec3 cluster) {
    visit_unclustered_lights();
    if (LOOPED_LOCAL_LIGHTS != 0) if (first_local_light < light_count) visit_local_lights(cluster, false, vec3(0.0));
}

// Does the same for one point of the cluster, and may leave out lights that do not shine on it.
void visit_lights_at(ivec3 cluster, vec3 position) {
    visit_unclustered_lights();
    if (LOOPED_LOCAL_LIGHTS != 0) if (first_local_light < light_count) visit_local_lights(cluster, true, position);
}
