// Stands in for depth.frag where a material's shader cuts holes, which needs the whole surface.
#include "surface_hooks.glsl"
#include "surface.glsl"

void main() {
    float coverage = evaluate_surface().coverage;
    if (BLENDED ? !is_solid(coverage) : coverage == 0.0) discard;
}
