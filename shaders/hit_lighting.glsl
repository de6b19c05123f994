// The light on a point that a ray has hit: straight from the lights, and bounced from the probes.
#include "hit_direct_light.glsl"
#include "probe_lookup.glsl"
#include "sky.glsl"

const float SKY_BLUR = 0.2;  // radians: about the gap between a probe's rays

int chosen_probe;
float probe_weights, probe_random;

// One probe is read, chosen by its weight. Over many rays that comes to the same as all eight.
void visit_probe(int probe, float weight) {
    if (is_chosen(weight, probe_weights, probe_random)) chosen_probe = probe;
}

vec3 bounced_irradiance(vec3 position, vec3 normal, vec3 to_viewer, vec2 random) {
    const float ENOUGH = 0.002;  // with less weight than this, the probes hardly see the point
    chosen_probe = 0;
    probe_weights = 0.0;
    probe_random = random.x;
    int level = int(floor(probe_level(position) + LEVEL_BLEND * random.y));
    visit_probes(level, 1.0, position, normal, to_viewer, ENOUGH, 0.0);
    vec3 irradiance = vec3(0.0);
    for (int i = 0; i < HARMONICS; i++) irradiance += coefficient(chosen_probe, i).rgb * harmonic(i, normal);
    return probe_weights > 0.0 ? max(irradiance, 0.0) * min(probe_weights / ENOUGH, 1.0) : vec3(0.0);
}

// Returns the radiance that comes back along a ray, less emission, sunlight and what photons stand
// for. If the ray escaped, `normal` is zero and `albedo` is its tint. `per_steradian` is the density
// that it was drawn with.
vec3 ray_radiance(vec3 origin, vec3 direction, float per_steradian, float distance, vec3 normal, vec3 albedo, vec4 random, bool reads_probes) {
    bool is_hit = normal != vec3(0.0);
    vec3 to_viewer = is_hit ? -distance * direction : vec3(0.0), position = origin - to_viewer;
    float density = gather_density(per_steradian, max(-dot(normal, direction), 1e-4), distance);
    vec3 irradiance = local_irradiance(position, normal, max(density, 1e-20), random.xy);
    if (reads_probes && is_hit) irradiance += bounced_irradiance(position, normal, to_viewer, random.zw);
    return is_hit ? albedo * irradiance : (TINTED_SHADOWS ? albedo : vec3(1.0)) * sharp_sky(direction, SKY_BLUR);
}
