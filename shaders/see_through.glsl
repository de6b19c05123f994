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

bool meets_slab(ivec2 pixel, float least, float greatest) {
    vec2 slab = slab_at(pixel);
    return greatest > max(slab.x, drawn_depths.x) && least <= drawn_depths.y && (is_last_layer || least <= slab.y);
}

bool is_in_slab(float depth) {
    return meets_slab(ivec2(gl_FragCoord.xy), depth, depth);
}

// Returns whether any of the 2x2 pixels that share derivatives may be in its slab. A derivative of
// `is_in_slab` cannot tell: most GPUs take it from only three of them.
bool may_quad_be_in_slab(float depth) {
    float margin = 2.0 * fwidth(depth);
    ivec2 corner = ivec2(gl_FragCoord.xy) / 2 * 2;
    bool meets = false;
    for (int i = 0; i < 4; i++) meets = meets || meets_slab(corner + ivec2(i & 1, i >> 1), depth - margin, depth + margin);
    return meets;
}
