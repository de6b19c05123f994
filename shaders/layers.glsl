// The layers that glTF's extensions put over a material: KHR_materials_sheen, then _clearcoat.
#include "microfacets.glsl"
#include "surface.glsl"

float brightest(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

// The fit of Conty Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF", 2017.
float sheen_fit(float x, float alpha) {
    float smoothness = (1.0 - alpha) * (1.0 - alpha);
    vec4 k = mix(vec4(21.5473, 3.82987, 0.19823, -1.97760), vec4(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    return k.x / (1.0 + k.y * pow(max(x, 1e-6), k.z)) + k.w * x + mix(-4.32054, -4.85967, smoothness);
}

float sheen_shadowing(float cosine, float alpha) {
    return exp(cosine < 0.5 ? sheen_fit(cosine, alpha) : 2.0 * sheen_fit(0.5, alpha) - sheen_fit(1.0 - cosine, alpha));
}

// Returns white sheen's BRDF times pi and times n.l.
float sheen_lobe(float n_l, float n_v, float n_h, float roughness) {
    float alpha = max(roughness * roughness, 5e-3);
    float distribution = (1.0 + 0.5 / alpha) * pow(max(1.0 - n_h * n_h, 1e-6), 0.5 / alpha);
    float visibility = 1.0 / ((1.0 + sheen_shadowing(n_v, alpha) + sheen_shadowing(n_l, alpha)) * 4.0 * n_v);
    return distribution * min(visibility, n_l);  // the fit grows without bound at a grazing angle
}

// Returns the share of the light from one direction that sheen leaves for what is under it.
float under_sheen(Surface surface, float cosine) {
    return 1.0 - brightest(surface.sheen) * reflectance(cosine, surface.sheen_roughness).z;
}

// Returns the share of the light that the clear coat reflects. What is under it gets the rest.
float clearcoat_fresnel(Surface surface) {
    float grazing = clamp(1.0 - abs(dot(surface.clearcoat_normal, surface.to_eye)), 1e-6, 1.0);
    return surface.clearcoat * mix(0.04, 1.0, pow(grazing, 5.0));
}
