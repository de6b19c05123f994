// The sandbox's outline, first step: writes a number that tells each selected mesh from the next.
#include "surface_hooks.glsl"
#include "surface.glsl"

uniform float is_active;

flat in uint drawn_slot;
out vec4 pixel;

void main() {
    if (evaluate_surface().coverage == 0.0) discard;
    // All that is under the active entity has one number, and so one outline.
    float number = is_active > 0.0 ? 255.0 : float(1u + drawn_slot % 251u);
    pixel = vec4(number / 255.0, 0.0, 0.0, 1.0);
}
