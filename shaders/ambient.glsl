// The light that comes from all round: `settings.ambient` and the sky.
#include "sky.glsl"
#include "surface.glsl"

uniform vec3 ambient;

// The share of F0 that one bounce off the facets reflects, and what comes on top of it.
vec2 reflectance(float n_v, float roughness) {
    vec2 texel = 0.5 + vec2(n_v, roughness) * float(REFLECTANCE_SIDE - 1);
    vec2 size = vec2(textureSize(ambient_layers, 0).xy);
    return textureLod(ambient_layers, vec3(texel / size, 0.0), 0.0).rg;
}

vec3 from_all_round(Surface surface) {
    vec3 matte = ambient + (SKY ? blurred_sky(surface.normal, float(SKY_BLURS)) : vec3(0.0));
    if (PHONG || REDUCED_SHADING) return surface.color * matte;

    // A rough surface's reflection leans towards its normal.
    float lean = surface.roughness * surface.roughness;
    vec3 mirrored = normalize(mix(reflect(-surface.to_eye, surface.normal), surface.normal, lean * lean));
    vec3 glossy = ambient + (SKY ? reflected_sky(mirrored, surface.roughness) : vec3(0.0));

    // For metal, and in `a` for a clear coat. What the first bounce loses goes on bouncing, so a
    // white surface gives back all that it receives.
    vec2 table = reflectance(clamp(dot(surface.normal, surface.to_eye), 0.0, 1.0), surface.roughness);
    vec4 f0 = vec4(surface.color, 0.04), once = f0 * table.x + table.y;
    vec4 again = (1.0 - table.x - table.y) * mix(f0, vec4(1.0), 1.0 / 21.0);
    vec4 later = once * again / (1.0 - again);
    vec3 coated = once.a * glossy + (later.a + (1.0 - once.a - later.a) * surface.color) * matte;
    return mix(coated, once.rgb * glossy + later.rgb * matte, surface.metallic);
}
