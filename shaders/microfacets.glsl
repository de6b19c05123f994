// What a rough surface reflects: of one light, and of the light from all round.
#include "sky.glsl"

// Returns the GGX distribution times Smith's visibility, times pi.
float microfacets(vec3 normal, vec3 to_eye, vec3 halfway, float facing, float roughness) {
    float n_h = max(dot(normal, halfway), 0.0), n_v = max(dot(normal, to_eye), 1e-4);
    float alpha = max(roughness * roughness, 2e-3), alpha2 = alpha * alpha;
    float spread = n_h * n_h * (alpha2 - 1.0) + 1.0;
    float distribution = alpha2 / (spread * spread);
    return distribution / ((facing + sqrt(mix(facing * facing, 1.0, alpha2)))
                         * (n_v + sqrt(mix(n_v * n_v, 1.0, alpha2))));
}

// Returns the split-sum DFG terms, by which single scattering reflects F0 * x + y, and in z the
// share of light that white sheen reflects.
vec3 reflectance(float cosine, float roughness) {
    vec2 texel = 0.5 + vec2(clamp(cosine, 0.0, 1.0), roughness) * float(REFLECTANCE_SIDE - 1);
    vec2 size = vec2(textureSize(ambient_layers, 0).xy);
    return textureLod(ambient_layers, vec3(texel / size, 0.0), 0.0).rgb;
}
