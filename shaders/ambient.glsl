// Indirect light: `settings.ambient`, the sky's light, and light that has bounced.
#include "bounce.glsl"
#include "sky.glsl"
#include "surface.glsl"

uniform vec3 ambient;

// Returns the split-sum DFG terms: single scattering reflects F0 * x + y.
vec2 reflectance(float n_v, float roughness) {
    vec2 texel = 0.5 + vec2(n_v, roughness) * float(REFLECTANCE_SIDE - 1);
    vec2 size = vec2(textureSize(ambient_layers, 0).xy);
    return textureLod(ambient_layers, vec3(texel / size, 0.0), 0.0).rg;
}

// `unoccluded` is the screen-space ambient occlusion. Bounce light's own rays take its place.
vec3 indirect_light(Surface surface, float unoccluded) {
    vec3 from_all_sides = BOUNCE_VIEW ? vec3(0.0) : unoccluded * ambient;
    vec4 around = vec4(SKY ? unoccluded * blurred_sky(surface.normal, float(SKY_BLURS)) : vec3(0.0), 1.0);
    if (BOUNCE) around = bounced_light(surface.position, surface.normal, around);
    vec3 irradiance = from_all_sides + around.rgb;
    if (PHONG || REDUCED_SHADING) return surface.color * irradiance;

    // A rough surface's reflection leans towards its normal.
    float lean = surface.roughness * surface.roughness;
    vec3 reflected = normalize(mix(reflect(-surface.to_eye, surface.normal), surface.normal, lean * lean));
    // It mirrors the sky as far as it is out of doors, where a wall sees half of the sky.
    vec3 sky = SKY ? (BOUNCE ? 1.0 : unoccluded) * reflected_sky(reflected, surface.roughness) : vec3(0.0);
    vec3 radiance = from_all_sides + (SKY ? mix(around.rgb, sky, min(2.0 * around.a, 1.0)) : around.rgb);

    // `rgb` is for a metal, and `a` for a dielectric. Multiple scattering restores the energy that
    // single scattering loses, so a white surface gives back all that it receives.
    vec2 dfg = reflectance(clamp(dot(surface.normal, surface.to_eye), 0.0, 1.0), surface.roughness);
    vec4 f0 = vec4(surface.color, 0.04), single_scatter = f0 * dfg.x + dfg.y;
    vec4 scattered_again = (1.0 - dfg.x - dfg.y) * mix(f0, vec4(1.0), 1.0 / 21.0);
    vec4 multi_scatter = single_scatter * scattered_again / (1.0 - scattered_again);
    vec3 dielectric = single_scatter.a * radiance + (multi_scatter.a + (1.0 - single_scatter.a - multi_scatter.a) * surface.color) * irradiance;
    return mix(dielectric, single_scatter.rgb * radiance + multi_scatter.rgb * irradiance, surface.metallic);
}
