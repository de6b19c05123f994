// The Phong and PBR reflection models. `facing` is n.l, and the results have it multiplied in
// where the model calls for it.
#include "layers.glsl"

struct Reflected {
    vec3 diffuse;
    vec3 specular;
};

Reflected phong(Surface surface, vec3 to_light, float facing) {
    float mirrored = 2.0 * facing * dot(surface.normal, surface.to_eye) - dot(to_light, surface.to_eye);
    float shine = pow(max(mirrored, 1e-30), shininess);  // GLSL leaves pow(0, 0) undefined
    return Reflected(facing * surface.color, shine * surface.specular);
}

// glTF's metallic-roughness model, times pi: a light of 1 then shows 1 on a white, rough surface.
Reflected metallic_roughness(Surface surface, vec3 to_light, float facing) {
    if (CLEARCOAT) facing = max(facing, 0.0);  // the light may reach only the coat
    vec3 halfway = unit(to_light + surface.to_eye);
    float schlick = pow(clamp(1.0 - dot(surface.to_eye, halfway), 1e-6, 1.0), 5.0);
    vec3 dielectric_fresnel = surface.specular_strength * mix(surface.dielectric_f0, vec3(1.0), schlick);
    vec3 fresnel = mix(dielectric_fresnel, mix(surface.color, vec3(1.0), schlick), surface.metallic);
    vec3 diffuse = facing * (1.0 - surface.metallic) * (1.0 - brightest(dielectric_fresnel)) * surface.color;
    diffuse *= 1.0 - surface.transmission;
    vec3 specular = facing * microfacets(surface.normal, surface.to_eye, halfway, facing, surface.roughness) * fresnel;
    if (SHEEN) {
        float n_v = clamp(dot(surface.normal, surface.to_eye), 1e-4, 1.0);
        float under = min(under_sheen(surface, n_v), under_sheen(surface, facing));
        diffuse *= under;
        specular = under * specular + surface.sheen * sheen_lobe(facing, n_v, dot(surface.normal, halfway), surface.sheen_roughness);
    }
    if (CLEARCOAT) {
        float n_l = max(dot(surface.clearcoat_normal, to_light), 0.0), share = clearcoat_fresnel(surface);
        float coat = n_l * microfacets(surface.clearcoat_normal, surface.to_eye, halfway, n_l, surface.clearcoat_roughness);
        diffuse *= 1.0 - share;
        specular = mix(specular, vec3(coat), share);
    }
    return Reflected(diffuse, specular);
}
