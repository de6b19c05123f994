// Picking: writes a surface's position or its normal, and in alpha its entity's slot plus 1.
#include "surface_hooks.glsl"
#include "surface.glsl"

uniform float wants_normal;

flat in uint drawn_slot;
out vec4 pixel;

void main() {
    Surface surface = evaluate_surface();
    if (surface.coverage == 0.0) discard;
    pixel = vec4(wants_normal > 0.0 ? surface.normal : surface.position, float(drawn_slot + 1u));
}
