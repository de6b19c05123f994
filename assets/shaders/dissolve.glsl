// Burns a surface away, from the top down, behind a glowing edge.
#include "noise.glsl"

uniform float amount = 0.0;  // 0 is whole, and 1 is gone
uniform float grain = 7.0;
uniform vec3 edge_color = vec3(1.0, 0.45, 0.1);

varying vec3 place;  // in the mesh's own space, so that the holes move with it

void vertex(inout Vertex v) {
    place = v.position;
}

void material(inout Surface s) {
    float pattern = 0.7 * noise(place * grain) + 0.3 * noise(place * grain * 3.0);
    float left = mix(pattern, 0.5 - place.y, 0.45) - amount;
    if (left < 0.0) discard;
    s.color *= smoothstep(0.01, 0.07, left);
    s.emissive = 9.0 * from_srgb(edge_color) * (1.0 - smoothstep(0.0, 0.018, left));
}
