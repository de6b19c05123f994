// What a see-through surface lets through: KHR_materials_transmission and KHR_materials_volume.
// engine/world/transmittance.py has the same formulas for `light_at`.
#include "blended_hue.glsl"
#include "surface.glsl"

// Returns the metres that light goes inside the mesh.
float path_inside(Surface surface) {
    return surface.thickness * metres_per_unit;
}

// Returns the share that passes of the light that the surface does not reflect like a mirror.
vec3 glass_transmittance(Surface surface) {
    vec3 share = surface.transmission * (1.0 - surface.metallic) * surface.color;
    if (!VOLUME) return share;
    return share * pow(max(attenuation_color, 1e-6), vec3(path_inside(surface) / volume_factors.w));
}

// Returns the share of a light that is left in the surface's shadow.
vec3 shadow_transmittance(Surface surface, vec3 to_light) {
    float alpha = surface.coverage;
    if (!TRANSMISSION) return (1.0 - alpha) * blended_hue(surface.color, alpha);
    // What the glass reflects is missing too, so even a clear ball's shadow has a dark rim.
    float amplitude = (surface.ior - 1.0) / (surface.ior + 1.0);
    float grazing = clamp(1.0 - abs(dot(surface.normal, to_light)), 1e-6, 1.0);
    float reflected = surface.specular_strength * mix(amplitude * amplitude, 1.0, pow(grazing, 5.0));
    return mix(vec3(1.0), (1.0 - reflected) * glass_transmittance(surface), alpha);
}
