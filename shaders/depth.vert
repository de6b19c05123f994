// Places a mesh's vertex for depth.frag.
#include "vertex.glsl"

void main() {
    Vertex vertex = fetch_vertex(instance_slot);
    write_vertex_outputs(instance_slot, vertex);
}
