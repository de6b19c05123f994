#include "vertex.glsl"

void main() {
    uint slot = slots[int(copy)];
    Vertex vertex = vertex_of(slot);
    pass_on(slot, vertex);
}
