// The lights that bounce, on screen or not. engine/lighting/bounce_lights.py chooses and packs them.
#include "lights.glsl"
#include "photons.glsl"
#include "probe_grid.glsl"

uniform int bounce_sun_count;  // suns come first
uniform int bounce_light_count;
uniform vec3 slab_origin;
uniform vec3 slabs_per_metre;

const int SUN = SUN_FEATURE;
const int LOCAL_LIGHT = SPOT_FEATURE | CONE_EXPONENT_FEATURE | COOKIE_FEATURE;
const float COOKIE_BLUR = 0.03;  // radians

// What follows the lights' records: a texel of these for each, and then the slabs' masks.
struct PhotonSource {
    float share;  // of all photons
    float first;  // the sum of the shares before it
    int slot;  // -1 if it casts no shadow
};

PhotonSource photon_source(int light) {
    vec3 texel = uintBitsToFloat(light_data_texel(LIGHT_TEXELS * bounce_light_count + light).xyz);
    return PhotonSource(texel.x, texel.y, int(texel.z));
}

// Returns one word of a mask of the local lights whose boxes may hold a point.
uvec4 lights_near(vec3 position, int word) {
    ivec3 slabs = ivec3(clamp((position - slab_origin) * slabs_per_metre, 0.0, float(SLABS - 1)));
    ivec3 at = (LIGHT_TEXELS + 1) * bounce_light_count + 3 * SLABS * word + SLABS * ivec3(0, 1, 2) + slabs;
    return light_data_texel(at.x) & light_data_texel(at.y) & light_data_texel(at.z);
}

// Returns the cosine of the cone that a light's photons are shot into.
float photon_cone(Light light) {
    return clamp(light_cos_outer(light), -1.0, 0.999999);
}

struct Incident {
    vec3 irradiance;  // over pi, with no shadow
    vec3 to_light;
    float distance;
    float photon_density;
    int slot;
};

Incident incident_light(Light light, vec3 position, vec3 normal) {
    LightSample incoming = sample_light(light, position);
    PhotonSource source = photon_source(light.index);
    float facing = max(dot(normal, incoming.to_light), 0.0);
    vec3 irradiance = light_diffuse(light) * incoming.falloff * incoming.cone * facing;
    if (may_have(light, SUN_FEATURE)) return Incident(irradiance, incoming.to_light, FAR, 0.0, source.slot);
    float away = distance(position, light_position(light));
    float density = gather_density(source.share / (TAU * (1.0 - photon_cone(light))), facing, away);
    return Incident(irradiance * cookie(light, incoming.to_light, COOKIE_BLUR), incoming.to_light, away, density, source.slot);
}
