// The light that comes straight from the lights to a point that a ray has hit.
//
// Suns and local lights get a shadow ray each. Indoors, a sun would win most rays and waste them.
#include "bounce_lights.glsl"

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

vec3 shadowed(LightChoice choice, vec3 position, vec3 normal, float random) {
    Incident chosen = choice.incident;
    float reach = choice.weights > 0.0 ? chosen.distance : 0.0;
    if (is_blocked(position + normal * ray_margin(position), chosen.to_light, reach, random, max(chosen.slot, 0))) return vec3(0.0);
    return ray_tint * chosen.irradiance * choice.weights / max(luminance(chosen.irradiance), 1e-30);
}

vec3 sun_irradiance(vec3 position, vec3 normal, vec2 random) {
    LightChoice choice = LightChoice(Incident(vec3(0.0), normal, 0.0, 0.0, -1), 0.0, random.x);
    vec3 irradiance = vec3(0.0);
    for (int i = 0; i < bounce_sun_count; i++) {
        consider(incident_light(Light(i, SUN), position, normal), 1.0, choice, irradiance);
        if (i + 1 == bounce_sun_count) break;  // as in traversal.glsl
    }
    return irradiance + shadowed(choice, position, normal, random.y);
}

// `density` is the one with which the ray found the point. Photons stand for the rest of the light.
vec3 local_irradiance(vec3 position, vec3 normal, float density, vec2 random) {
    LightChoice choice = LightChoice(Incident(vec3(0.0), normal, 0.0, 0.0, -1), 0.0, random.x);
    vec3 irradiance = vec3(0.0);
    for (int first = bounce_sun_count; first < bounce_light_count; first += 128) {
        uvec4 near = normal == vec3(0.0) ? uvec4(0u) : lights_near(position, (first - bounce_sun_count) >> 7);
        while (near != uvec4(0u)) {
            Light light = Light(first + take_lowest_bit(near), LOCAL_LIGHT);
            consider(incident_light(light, position, normal), density, choice, irradiance);
            if (near == uvec4(0u)) break;
        }
        if (first + 128 >= bounce_light_count) break;
    }
    return irradiance + shadowed(choice, position, normal, random.y);
}
