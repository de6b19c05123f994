// Reads the reflection pass's result for a pixel of the lit pass.
#include "reflection_layers.glsl"

uniform usampler2D reflected_light;  // only with REFLECTIONS

struct Reflection {
    vec3 light;  // from meshes
    float open;  // the share of the lobe that meets none
    float share;  // how far this stands in for the light around the surface
};

// `layer` is -1 for a surface that no rays were traced for.
Reflection reflection_in(int layer, vec3 position, vec3 normal, float roughness) {
    float depth = view_depth(position), slope = fwidth(depth), share = layer < 0 ? 0.0 : traced_share(roughness);
    ivec4 area = reflection_areas[0];
    for (int i = 1; i < REFLECTION_LAYERS; i++) area = layer == i ? reflection_areas[i] : area;
    if (share == 0.0 || area.z == 0) return Reflection(vec3(0.0), 0.0, 0.0);
    vec2 at = gl_FragCoord.xy / screen_size * vec2(area.zw) - 0.5;
    float tolerance = slope * screen_size.y / float(max(area.w, 1)) + 0.01 * depth, total = 0.0;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i & 1, i >> 1), bilinear = 1.001 - abs(at - corner);
        uvec4 texel = texelFetch(reflected_light, area.xy + clamp(ivec2(corner), ivec2(0), max(area.zw - 1, 0)), 0);
        float apart = (uintBitsToFloat(texel.z) - depth) / tolerance, aligned = max(dot(unpack_direction(texel.w), normal), 0.0);
        apart *= apart, aligned *= aligned, aligned *= aligned;
        float weight = texel.z == 0u ? 0.0 : bilinear.x * bilinear.y * (aligned * aligned + 1e-3) / (1.0 + min(apart * apart, 1e6));
        sum += weight * vec4(unpack_light(texel.x), uintBitsToFloat(texel.y));
        total += weight;
    }
    return total > 0.0 ? Reflection(sum.rgb / total, min(sum.a / total, 1.0), share) : Reflection(vec3(0.0), 0.0, 0.0);
}
