// The light on a point that a ray has hit: straight from the lights, and bounced from the probes.
#include "bounce_lights.glsl"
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

// One of several lights, chosen by its brightness to stand for them all with one shadow ray.
struct LightChoice {
    Incident incident;
    float weights;
    float random;
};

void consider(Incident incident, float density, inout LightChoice choice, inout vec3 unshadowed) {
    incident.irradiance *= balance(density, incident.photon_density);
    if (incident.slot < 0) unshadowed += incident.irradiance;
    float weight = incident.slot < 0 ? 0.0 : luminance(incident.irradiance);
    if (is_chosen(weight, choice.weights, choice.random)) choice.incident = incident;
}

vec3 shadowed(LightChoice choice, vec3 origin, float random) {
    Incident chosen = choice.incident;
    float reach = choice.weights > 0.0 ? chosen.distance : 0.0;
    if (is_blocked(origin, chosen.to_light, reach, random, max(chosen.slot, 0))) return vec3(0.0);
    return ray_tint * chosen.irradiance * choice.weights / max(luminance(chosen.irradiance), 1e-30);
}

// Suns and local lights get a shadow ray each. Indoors, a sun would win most rays and waste them.
vec3 direct_irradiance(vec3 position, vec3 normal, float density, vec2 random) {
    LightChoice sun = LightChoice(Incident(vec3(0.0), normal, 0.0, 0.0, -1), 0.0, random.x), local_light = sun;
    vec3 irradiance = vec3(0.0);
    for (int i = 0; i < bounce_sun_count; i++) {
        consider(incident_light(Light(i, SUN), position, normal), density, sun, irradiance);
    }
    for (int first = bounce_sun_count; first < bounce_light_count; first += 128) {
        uvec4 near = normal == vec3(0.0) ? uvec4(0u) : lights_near(position, (first - bounce_sun_count) >> 7);
        while (near != uvec4(0u)) {
            Light light = Light(first + take_lowest_bit(near), LOCAL_LIGHT);
            consider(incident_light(light, position, normal), density, local_light, irradiance);
        }
    }
    vec3 origin = position + normal * ray_margin(position);
    return irradiance + shadowed(sun, origin, random.y) + shadowed(local_light, origin, random.y);
}

// Returns the radiance that comes back along a ray, less emission and what photons stand for.
// If the ray escaped, `normal` is zero and `albedo` is its tint. `per_steradian` is the density that
// it was drawn with.
vec3 ray_radiance(vec3 origin, vec3 direction, float per_steradian, float distance, vec3 normal, vec3 albedo, vec4 random, bool reads_probes) {
    bool is_hit = normal != vec3(0.0);
    vec3 to_viewer = is_hit ? -distance * direction : vec3(0.0), position = origin - to_viewer;
    float density = gather_density(per_steradian, max(-dot(normal, direction), 1e-4), distance);
    vec3 irradiance = direct_irradiance(position, normal, max(density, 1e-20), random.xy);
    if (reads_probes && is_hit) irradiance += bounced_irradiance(position, normal, to_viewer, random.zw);
    return is_hit ? albedo * irradiance : (TINTED_SHADOWS ? albedo : vec3(1.0)) * sharp_sky(direction, SKY_BLUR);
}
