// Lights the point that a reflection ray has hit. Nothing in it is random, so a mirror has no noise.
#include "bounce_lights.glsl"
#include "microfacets.glsl"
#include "mirrored_surface.glsl"
#include "probe_lookup.glsl"

uniform vec3 ambient;
uniform float exposure;

const int SHADOW_RAYS = 4;
const float FAINT = 0.01;  // a light that would add less than this share is left out

// The roughness of the smallest highlight. A smaller one would fall between the rays, and sparkle.
float smoothest_highlight = 0.2;

vec3 probe_normal;
vec4 probe_sum;

void visit_probe(int probe, float weight) {
    vec3 irradiance = vec3(0.0);
    for (int i = 0; i < HARMONICS; i++) irradiance += coefficient(probe, i).rgb * harmonic(i, probe_normal);
    if (weight > 0.0) probe_sum += weight * vec4(irradiance, 1.0);
}

// Returns the indirect light on a point, as irradiance over pi. The lit pass has the same terms.
vec3 light_around(vec3 position, vec3 normal, vec3 to_viewer) {
    const float ENOUGH = 0.1, HIDDEN_WEIGHT = 1e-6;
    if (!PROBES) return ambient + (SKY ? blurred_sky(normal, float(SKY_BLURS)) : vec3(0.0));
    probe_normal = normal;
    probe_sum = vec4(0.0, 0.0, 0.0, 1e-12);
    float level = probe_level(position), share = 1.0 - smoothstep(1.0 - LEVEL_BLEND, 1.0, fract(level));
    visit_probes(int(floor(level)), share, position, normal, to_viewer, ENOUGH, HIDDEN_WEIGHT);
    return ambient + exposure * max(probe_sum.rgb / probe_sum.a, 0.0);
}

struct ShadowRay {
    vec4 light;  // what it brings if nothing is in the way, and the luminance of that
    vec4 way;  // its direction and length
    int slot;
};

// The brightest lights first.
ShadowRay shadow_rays[SHADOW_RAYS];
vec3 never_shadowed, left_over;

void add_light(Light light, vec3 position, vec3 to_eye, MirroredSurface surface) {
    LightSample incoming = sample_light(light, position);
    float facing = max(dot(surface.normal, incoming.to_light), 0.0);
    vec3 halfway = (incoming.to_light + to_eye) / max(length(incoming.to_light + to_eye), 1e-9);
    float schlick = pow(clamp(1.0 - dot(to_eye, halfway), 1e-6, 1.0), 5.0);
    float dielectric = surface.dielectric_f0 > 0.0 ? mix(surface.dielectric_f0, 1.0, schlick) : 0.0;
    vec3 fresnel = mix(vec3(dielectric), mix(surface.color, vec3(1.0), schlick), surface.metallic);
    vec3 color = exposure * light_diffuse(light) * (1.0 - surface.metallic) * (1.0 - dielectric) * surface.color;
    color += light_specular(light) * fresnel * microfacets(surface.normal, to_eye, halfway, facing, max(surface.roughness, smoothest_highlight));
    color *= facing * incoming.falloff * incoming.cone * cookie(light, incoming.to_light, 0.0);

    int slot = photon_source(light.index).slot;
    never_shadowed += incoming.falloff * light_ambient(light) * surface.color + (slot < 0 ? color : vec3(0.0));
    float away = may_have(light, SUN_FEATURE) ? FAR : distance(position, light_position(light));
    ShadowRay ray = ShadowRay(slot < 0 ? vec4(0.0) : vec4(color, luminance(color)), vec4(incoming.to_light, away), slot);
    for (int i = 0; i < SHADOW_RAYS; i++) {
        ShadowRay other = shadow_rays[i];
        if (ray.light.a > other.light.a) shadow_rays[i] = ray, ray = other;
    }
    left_over += ray.light.rgb;
}

// Returns the direct light that a surface sends along a ray. The brightest few lights get a shadow
// ray, and the others are taken to be hidden as often as the dimmer of those.
vec3 direct_radiance(vec3 position, vec3 origin, vec3 to_eye, MirroredSurface surface, float random, bool is_hit) {
    never_shadowed = left_over = vec3(0.0);
    for (int i = 0; i < SHADOW_RAYS; i++) shadow_rays[i] = ShadowRay(vec4(0.0), vec4(0.0, 1.0, 0.0, 0.0), 0);
    for (int i = 0; i < bounce_sun_count; i++) add_light(Light(i, SUN), position, to_eye, surface);
    for (int first = bounce_sun_count; first < bounce_light_count; first += 128) {
        uvec4 near = is_hit ? lights_near(position, (first - bounce_sun_count) >> 7) : uvec4(0u);
        while (near != uvec4(0u)) {
            add_light(Light(first + take_lowest_bit(near), LOCAL_LIGHT), position, to_eye, surface);
            if (near == uvec4(0u)) break;
        }
    }
    float seen = 0.0;
    vec3 radiance = never_shadowed;
    while (is_hit && shadow_rays[0].light.a > 0.0) {
        ShadowRay ray = shadow_rays[0];
        bool is_seen = !is_blocked(origin, ray.way.xyz, ray.way.w, random, ray.slot);
        if (is_seen) radiance += ray_tint * ray.light.rgb;
        seen = mix(seen, float(is_seen), 0.5);
        for (int i = 1; i < SHADOW_RAYS; i++) shadow_rays[i - 1] = shadow_rays[i];
        shadow_rays[SHADOW_RAYS - 1].light = vec4(0.0);
        if (shadow_rays[0].light.a <= FAINT * luminance(radiance)) break;
    }
    return radiance + seen * left_over;
}
