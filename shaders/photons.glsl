// Light that is followed from its source, to join with rays that are followed from a receiver.
//
// A receiver's rays seldom find a small bright patch, such as a flashlight's. So photons are shot
// from local lights and placed on glowing meshes, and each ray of a receiver is paired with a
// shadow ray to one photon. Multiple importance sampling (Veach) weighs the two ways of finding a
// point by their densities there, in samples per square metre.
#include "packing.glsl"
#include "ray_tracing.glsl"
#include "sampling.glsl"

uniform sampler2D photon_places;  // position and density
uniform usampler2D photon_colors;  // radiance and normal
uniform float emitter_share;  // of the photons; the rest come from lights

const float FAR = 1e12;
const float SPHERE_DENSITY = 0.5 / TAU;

// Returns a hit's albedo, as dark as the whitest real walls. In a room of pure white, light would
// add up without end.
vec3 reflectance_of(Hit hit) {
    const float WHITEST = 0.85;
    return hit.albedo * WHITEST / max(max(hit.albedo.r, hit.albedo.g), max(hit.albedo.b, WHITEST));
}

// Converts a density per steradian to one per square metre of a surface that is `facing` it.
float gather_density(float per_steradian, float facing, float distance) {
    return per_steradian * facing / max(distance * distance, 1e-20);
}

float balance(float density, float other) {
    return density / max(density + other, 1e-30);
}

// Returns what a photon adds to the radiance of one ray from `origin`, and its `direction`. Rays
// are spread by the cosine to `normal`, or all round if that is zero.
//
// By Russian roulette, a luminance under `faint` is raised to that or dropped, which saves most rays.
vec3 photon_radiance(vec3 origin, vec3 normal, vec3 random, float faint, out vec3 direction) {
    int photon = min(int(random.x * float(PHOTONS)), PHOTONS - 1);
    ivec2 texel = ivec2(photon % PHOTON_COLUMNS, photon / PHOTON_COLUMNS);
    vec4 place = texelFetch(photon_places, texel, 0);
    uvec2 color = texelFetch(photon_colors, texel, 0).xy;
    float distance = length(place.xyz - origin);
    direction = (place.xyz - origin) / max(distance, 1e-20);
    float per_steradian = normal == vec3(0.0) ? SPHERE_DENSITY : max(dot(normal, direction), 0.0) * 2.0 / TAU;
    float density = gather_density(per_steradian, max(-dot(unpack_direction(color.y), direction), 0.0), distance);
    vec3 radiance = unpack_light(color.x) * balance(density, place.w);
    float chance = min(luminance(radiance) / max(faint, 1e-30), 1.0);
    radiance = random.z < chance ? radiance / chance : vec3(0.0);
    return is_blocked(origin, direction, radiance == vec3(0.0) ? 0.0 : distance, random.y) ? vec3(0.0) : ray_tint * radiance;
}
