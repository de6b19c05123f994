// Finds the nearest see-through surface behind the last layer's slab.
#include "surface_hooks.glsl"
#include "see_through.glsl"
#include "surface.glsl"

flat in uint drawn_slot;
out vec2 pixel;  // its view depth, and a number for this side of its entity

void main() {
    float coverage = evaluate_surface().coverage, depth = layer_depth(world_position);
    if (coverage == 0.0 || is_solid(coverage)) discard;
    if (depth <= slab_at(ivec2(gl_FragCoord.xy)).y || !is_in_drawn_depths(depth)) discard;
    pixel = vec2(depth, float(2u * drawn_slot + uint(gl_FrontFacing)));
    // One depth for all of the pixel's samples, as precise far away as close by.
    gl_FragDepth = ORTHOGRAPHIC ? depth / camera_far : log2(1.0 + depth / camera_near) / log2(1.0 + camera_far / camera_near);
}
