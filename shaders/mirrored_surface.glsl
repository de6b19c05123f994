// A surface that a reflection ray may end on, and how the screen's are packed into a texel.
#include "packing.glsl"

struct MirroredSurface {
    vec3 normal;
    vec3 color;
    vec3 emission;  // with the exposure
    float roughness;
    float metallic;
    float dielectric_f0;
};

const uint UNTRACED_BIT = 1u << 30u, METAL_BIT = 1u << 31u;
const float MATTE = 1.0;  // a roughness that stands for a shading with no specular part

uvec4 pack_mirrored(MirroredSurface it, float depth, bool is_traced) {
    uint bits = (is_traced ? 0u : UNTRACED_BIT) | (it.metallic > 0.5 ? METAL_BIT : 0u);
    uint fractions = pack_fractions(vec4(sqrt(max(it.color, 0.0)), it.roughness));
    return uvec4(floatBitsToUint(depth), pack_light(it.emission), fractions, pack_direction(it.normal) | bits);
}

MirroredSurface unpack_mirrored(uvec4 texel) {
    vec4 fractions = unpack_fractions(texel.z);
    return MirroredSurface(
        unpack_direction(texel.w), fractions.rgb * fractions.rgb, unpack_light(texel.y), fractions.a,
        float(texel.w >= METAL_BIT), fractions.a < MATTE ? 0.04 : 0.0);
}
