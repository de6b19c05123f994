// Says which fragments of a see-through mesh a draw keeps: see engine/render/see_through/layers.py.
#include "eye.glsl"

uniform sampler2D layer_bounds;  // only with SEE_THROUGH: the view depths at which this layer's slab begins and ends
uniform bool is_last_layer;  // its slab has no end
uniform bool solid_only;  // the draw is of a blended mesh's opaque texels, among the opaque meshes
uniform vec2 drawn_depths;  // see engine/render/depth_ranges.py

const float NO_SURFACE = 1e30;  // the end of a slab that holds nothing

// Returns whether this draw blends, so that what the depth prepass found is of another surface.
bool is_layered() {
    return SEE_THROUGH && !solid_only;
}

// With MSAA, a position may be read from outside a thin triangle, and be anywhere.
float layer_depth(vec3 position) {
    return max(view_depth(position), 1e-3 * camera_near);
}

// With no layers, the texture is one texel of zeros.
vec2 slab_at(ivec2 pixel) {
    return texelFetch(layer_bounds, min(pixel, textureSize(layer_bounds, 0) - 1), 0).xy;
}

bool is_in_drawn_depths(float depth) {
    return depth > drawn_depths.x && depth <= drawn_depths.y;
}

bool is_in_slab(float depth) {
    vec2 slab = slab_at(ivec2(gl_FragCoord.xy));
    return is_in_drawn_depths(depth) && depth > slab.x && (is_last_layer || depth <= slab.y);
}
