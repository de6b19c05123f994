// What a pixel shows: a point or its normal, and in alpha one more than its entity's slot.
#include "surface.glsl"

uniform float wants_normal;

flat in uint drawn_slot;
out vec4 pixel;

void main() {
    Surface surface = surface_here();
    if (surface.coverage == 0.0) discard;
    pixel = vec4(wants_normal > 0.0 ? surface.normal : surface.position, float(drawn_slot + 1u));
}
