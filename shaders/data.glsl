// A data texture is a flat array, wrapped into rows.
ivec2 data_coordinate(int index) {
    return ivec2(uint(index) % uint(DATA_WIDTH), uint(index) / uint(DATA_WIDTH));
}

// GLSL 3.30 has no findLSB, but a power of two as a float carries the answer in its exponent.
int take_lowest_bit(inout uvec4 word) {
    int part = word.x != 0u ? 0 : word.y != 0u ? 1 : word.z != 0u ? 2 : 3;
    uvec4 is_part = uvec4(equal(ivec4(part), ivec4(0, 1, 2, 3)));
    uvec4 lowest = word & (~word + 1u) & (0u - is_part);
    word ^= lowest;
    return 32 * part + int(floatBitsToUint(float(lowest.x | lowest.y | lowest.z | lowest.w)) >> 23u) - 127;
}
