// Stands in for depth.frag where a material's shader cuts holes, which needs the whole surface.
#include "surface_hooks.glsl"
#include "surface.glsl"

void main() {
    if (evaluate_surface().coverage == 0.0) discard;
}
