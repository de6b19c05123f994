// Indirect light: `settings.ambient`, the sky's light, and light that has bounced.
#include "bounce.glsl"
#include "layers.glsl"

uniform vec3 ambient;

flat in int reflection_layer;

// Returns the light that a glossy layer mirrors, where no rays were traced for it. `around` is as
// `bounced_light` gives it.
vec3 estimated_reflection(vec3 sky, vec4 around, float unoccluded) {
    // It mirrors the sky as far as it is out of doors, where a wall sees half of the sky.
    vec3 light = SKY ? mix(around.rgb, (BOUNCE ? 1.0 : unoccluded) * sky, min(2.0 * around.a, 1.0)) : around.rgb;
    return BOUNCE_VIEW ? light : light + unoccluded * ambient;
}

vec3 mirrored_light(Surface surface, int layer, vec3 normal, float roughness, vec4 around, float unoccluded) {
    // A rough surface's reflection leans towards its normal.
    float lean = roughness * roughness;
    vec3 reflected = normalize(mix(reflect(-surface.to_eye, normal), normal, lean * lean));
    vec3 sky = SKY ? reflected_sky(reflected, roughness) : vec3(0.0), estimate = estimated_reflection(sky, around, unoccluded);
    if (!REFLECTIONS) return estimate;
    Reflection traced = reflection_in(layer, surface.position, normal, roughness);
    return mix(estimate, traced.light + traced.open * (ambient + sky), traced.share);
}

// Returns the energy that single scattering loses and multiple scattering restores, so that a white
// surface gives back all that it receives.
vec3 multi_scatter(vec3 f0, vec2 dfg) {
    vec3 scattered_again = (1.0 - dfg.x - dfg.y) * mix(f0, vec3(1.0), 1.0 / 21.0);
    return (f0 * dfg.x + dfg.y) * scattered_again / (1.0 - scattered_again);
}

// `unoccluded` is the screen-space ambient occlusion. Bounce light's own rays take its place.
vec3 indirect_light(Surface surface, float unoccluded) {
    vec3 from_all_sides = BOUNCE_VIEW ? vec3(0.0) : unoccluded * ambient;
    vec4 around = vec4(SKY ? unoccluded * blurred_sky(surface.normal, float(SKY_BLURS)) : vec3(0.0), 1.0);
    if (BOUNCE) around = bounced_light(surface.position, surface.normal, around);
    vec3 irradiance = from_all_sides + around.rgb;
    if (PHONG) return (1.0 - surface.transmission) * surface.color * irradiance;

    vec3 radiance = mirrored_light(surface, reflection_layer, surface.normal, surface.roughness, around, unoccluded);
    float n_v = dot(surface.normal, surface.to_eye);
    vec2 dfg = reflectance(n_v, surface.roughness).xy;
    // With no bounce light, only the reflection knows whether the sky is hidden.
    vec3 scattered = REFLECTIONS && !BOUNCE ? mix(irradiance, radiance, traced_share(surface.roughness)) : irradiance;
    vec3 metal = (surface.color * dfg.x + dfg.y) * radiance + multi_scatter(surface.color, dfg) * scattered;
    vec3 once = surface.specular_strength * (surface.dielectric_f0 * dfg.x + dfg.y);
    vec3 again = surface.specular_strength * multi_scatter(surface.dielectric_f0, dfg);
    vec3 diffuse = (1.0 - brightest(once + again)) * (1.0 - surface.transmission) * surface.color;
    vec3 light = mix(once * radiance + (again + diffuse) * irradiance, metal, surface.metallic);

    if (SHEEN) light = light * under_sheen(surface, n_v) + surface.sheen * reflectance(n_v, surface.sheen_roughness).z * irradiance;
    if (CLEARCOAT) {
        vec3 normal = surface.clearcoat_normal;
        vec3 coat = mirrored_light(surface, SEE_THROUGH ? GLASS_LAYER : COAT_LAYER, normal, surface.clearcoat_roughness, around, unoccluded);
        vec2 terms = reflectance(dot(normal, surface.to_eye), surface.clearcoat_roughness).xy;
        light = mix(light, mix(irradiance, coat, terms.x + terms.y), clearcoat_fresnel(surface));
    }
    return light;
}
