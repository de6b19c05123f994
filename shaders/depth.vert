#include "vertex.glsl"

void main() {
    uint slot = slots[int(copy)];
    pass_on(slot, vertex_of(slot));
}
