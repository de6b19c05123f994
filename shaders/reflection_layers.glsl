// The layers that reflections are traced in: see engine/extract/reflection_layers.py.
#include "eye.glsl"
#include "packing.glsl"

const int SHARP_LAYER = 0, COAT_LAYER = 3, GLASS_LAYER = 4, REFLECTION_LAYERS = 5;

uniform ivec4 reflection_areas[REFLECTION_LAYERS];  // left, bottom, width and height in the atlas

// Returns how much of a surface's reflection comes from its own rays.
float traced_share(float roughness) {
    return 1.0 - smoothstep(0.5, 0.6, roughness);
}

bool is_within(ivec2 texel, ivec4 area) {
    return all(lessThan(uvec2(texel - area.xy), uvec2(area.zw)));
}
