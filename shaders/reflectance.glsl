// The Phong and PBR reflection models. `facing` is n.l, and the results have it multiplied in
// where the model calls for it.
#include "surface.glsl"

struct Reflected {
    vec3 diffuse;
    vec3 specular;
};

Reflected phong(Surface surface, vec3 to_light, float facing) {
    float mirrored = dot(surface.to_eye, reflect(-to_light, surface.normal));
    float shine = pow(max(mirrored, 1e-30), shininess);  // GLSL leaves pow(0, 0) undefined
    return Reflected(facing * surface.color, shine * surface.specular);
}

// glTF's metallic-roughness model, times pi: a light of 1 then shows 1 on a white, rough surface.
Reflected metallic_roughness(Surface surface, vec3 to_light, float facing) {
    vec3 halfway = unit(to_light + surface.to_eye);
    float n_h = max(dot(surface.normal, halfway), 0.0);
    float n_v = max(dot(surface.normal, surface.to_eye), 1e-4);
    float alpha = max(surface.roughness * surface.roughness, 2e-3), alpha2 = alpha * alpha;

    float spread = n_h * n_h * (alpha2 - 1.0) + 1.0;
    float distribution = alpha2 / (spread * spread);
    float visibility = 1.0 / ((facing + sqrt(mix(facing * facing, 1.0, alpha2)))
                            * (n_v + sqrt(mix(n_v * n_v, 1.0, alpha2))));
    float schlick = pow(clamp(1.0 - dot(surface.to_eye, halfway), 1e-6, 1.0), 5.0);
    float dielectric_fresnel = mix(0.04, 1.0, schlick);
    vec3 fresnel = mix(vec3(dielectric_fresnel), mix(surface.color, vec3(1.0), schlick), surface.metallic);
    return Reflected(
        facing * (1.0 - surface.metallic) * (1.0 - dielectric_fresnel) * surface.color,
        facing * distribution * visibility * fresnel);
}
