// Reads the texture that rays are traced in. engine/extract/tracing/layout.py has its layout.

uniform usamplerBuffer traced_data;

const float GRID_MIDDLE = 32768.0, GRID_HALF = 32760.0;
const uint LEAF_NODE = 1u, UNBOUNDED_NODE = 2u;
const int POLYGON_TEXELS = 8;

// The bits of an instance's shape.
const uint NODE_COUNT_BITS = (1u << 20) - 1u;
const uint BOX_SHAPE = 1u << 20, FLAT_SHAPE = 1u << 21, ALPHA_TESTED_SHAPE = 1u << 22, HELD_SHAPE = 1u << 23;
const uint BLENDED_SHAPE = 1u << 24, SOLID_SHAPE = 1u << 25, DOUBLE_SIDED_SHAPE = 1u << 26;
const uint UNLIT_SHAPE = 1u << 27, SECOND_UVS_SHAPE = 1u << 28, TINTS_SHAPE = 1u << 29, NO_SHADOW_SHAPE = 1u << 30;
const uint LIMB_SHAPE = 1u << 31;

// The texels of an instance's record and of a polygon's, after the three of its matrix.
const int HEADER_TEXEL = 3, COLOR_TEXEL = 4, EMISSION_TEXEL = 5, COLOR_MAP_TEXEL = 6, EMISSIVE_MAP_TEXEL = 8;
const int PROBABILITY_TEXEL = 10, FINISH_TEXEL = 11, NORMAL_TEXEL = 5, UV_TEXEL = 6;

uvec4 traced_words(int address) {
    return texelFetch(traced_data, address);
}

vec4 traced_floats(int address) {
    return uintBitsToFloat(traced_words(address));
}

// Returns the matrix into an instance's or a polygon's own space. It goes on a vector's right.
mat3x4 traced_matrix(int address) {
    return mat3x4(traced_floats(address), traced_floats(address + 1), traced_floats(address + 2));
}

bool has_bits(uint word, uint bits) {
    return (word & bits) != 0u;
}
