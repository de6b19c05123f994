// Blends the probes round a point into its irradiance.
#include "irradiance_texel.glsl"
#include "probe_lookup.glsl"
#include "sky.glsl"

const float MOST_LEAN = 0.85;

vec3 lookup_normal;
vec4 irradiance_sum, first_bands_sum;  // the second is of luminance
float weight_sum;

void visit_probe(int probe, float weight) {
    vec4 irradiance = vec4(0.0), first_bands;
    for (int i = 0; i < HARMONICS; i++) {
        vec4 term = coefficient(probe, i);
        irradiance += term * harmonic(i, lookup_normal);
        if (i < 4) first_bands[i] = luminance(term.rgb);
    }
    if (weight == 0.0) return;
    irradiance_sum += weight * irradiance;
    first_bands_sum += weight * first_bands;
    weight_sum += weight;
}

// With a `normal` of zero, it is for a point in the air. Where no probe is ready, the sky stands in.
Irradiance probe_irradiance(vec3 position, vec3 normal, float level) {
    const float SKY_WEIGHT = 1e-12, HIDDEN_WEIGHT = 1e-6, ENOUGH = 0.1;
    lookup_normal = normal;
    vec3 sky = blurred_sky(normal == vec3(0.0) ? vec3(1.0, 0.0, 0.0) : normal, float(SKY_BLURS));
    irradiance_sum = SKY_WEIGHT * vec4(sky, 1.0);
    first_bands_sum = SKY_WEIGHT * vec4(luminance(sky), 0.0, 0.0, 0.0);
    weight_sum = SKY_WEIGHT;
    float share = 1.0 - smoothstep(1.0 - LEVEL_BLEND, 1.0, fract(level));
    visit_probes(int(floor(level)), share, position, normal, vector_to_camera(position), ENOUGH, HIDDEN_WEIGHT);

    vec4 irradiance = irradiance_sum / weight_sum, first_bands = first_bands_sum / weight_sum;
    vec3 lean = first_bands.yzw / max(first_bands.x, 1e-20);
    lean *= MOST_LEAN / max(length(lean), MOST_LEAN);
    // Harmonics ring below zero opposite a bright patch, and the final gather cannot scale up zero.
    vec3 color = max(irradiance.rgb, 0.04 * first_bands.x);
    return Irradiance(color / (1.0 + dot(lean, normal)), lean, irradiance.a, view_depth(position), normal, 0);
}
