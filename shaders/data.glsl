// A data texture is a flat array, wrapped into rows.
ivec2 data_coordinate(int index) {
    return ivec2(uint(index) % uint(DATA_WIDTH), uint(index) / uint(DATA_WIDTH));
}
