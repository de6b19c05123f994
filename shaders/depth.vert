#include "vertex.glsl"

void main() {
    Vertex vertex = vertex_of(instance_slot);
    pass_on(instance_slot, vertex);
}
