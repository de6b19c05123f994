// A surface that reflection rays start from, and how it is packed into a texel.
#include "reflection_layers.glsl"

struct Reflector {
    float depth;  // along the view; 0 where there is no surface
    vec3 normal;
    vec3 face_normal;
    float roughness;
    float bend;  // how far the normal turns from one texel to the next
    bool is_skinned;
};

const uint SKINNED_BIT = 1u << 31u;

// A mirror's normal needs more than the 10 bits of `pack_direction`, so it is folded onto an octahedron.
uvec4 pack_reflector(Reflector it) {
    vec3 n = it.normal / dot(abs(it.normal), vec3(1.0));
    vec2 folded = n.z < 0.0 ? (1.0 - abs(n.yx)) * (2.0 * step(0.0, n.xy) - 1.0) : n.xy;
    uvec2 parts = uvec2(folded * 32767.0 + 32767.5);
    uvec2 widths = uvec2(min(vec2(it.roughness, it.bend), 1.0) * 65535.0 + 0.5);
    return uvec4(floatBitsToUint(it.depth), parts.x | parts.y << 16u, pack_direction(it.face_normal) | (it.is_skinned ? SKINNED_BIT : 0u), widths.x | widths.y << 16u);
}

Reflector unpack_reflector(uvec4 texel) {
    vec2 folded = vec2(ivec2(texel.y & 65535u, texel.y >> 16u) - 32767) / 32767.0;
    float z = 1.0 - abs(folded.x) - abs(folded.y);
    vec3 normal = normalize(vec3(folded - max(-z, 0.0) * (2.0 * step(0.0, folded) - 1.0), z));
    vec2 widths = vec2(texel.w & 65535u, texel.w >> 16u) / 65535.0;
    return Reflector(uintBitsToFloat(texel.x), normal, unpack_direction(texel.z), widths.x, widths.y, texel.z >= SKINNED_BIT);
}

// Returns the area of the layer that a texel of the atlas is in.
ivec4 area_at(ivec2 texel) {
    ivec4 area = ivec4(0, 0, 1, 1);
    for (int i = 0; i < REFLECTION_LAYERS; i++) {
        if (is_within(texel, reflection_areas[i])) area = reflection_areas[i];
    }
    return area;
}

ViewRay view_ray_in(ivec4 area, vec2 at) {
    return view_ray_through((at - vec2(area.xy)) / vec2(area.zw));
}

// Returns the height in metres of a layer's texel at a depth.
float texel_height_in(ivec4 area, float depth) {
    return 2.0 * length(camera_up) * (ORTHOGRAPHIC ? 1.0 : depth) / float(area.w);
}
