// Lights what some phases of the probes' rays hit, and pairs each ray with a photon.
//
// A texel holds the ray's radiance, whether it escaped, and the photon's radiance and direction. A
// ray's random numbers never change, so light that is still gives probes that are still.
#include "hit_lighting.glsl"

uniform int first_phase;

out uvec4 pixel;

const float FAINT = 0.25;  // of its ray's radiance: a fainter photon adds little to the noise of the rays

void main() {
    int probe = int(gl_FragCoord.x), ray = first_phase * RAYS_PER_PHASE + int(gl_FragCoord.y);
    int phase = ray / RAYS_PER_PHASE, column = ray % RAYS_PER_PHASE;
    vec3 origin = probe_record(probe).xyz, direction = ray_direction(ray);
    uvec4 hit = texelFetch(probe_hits, ivec2(probe, ray), 0);
    vec3 normal = unpack_direction(hit.y);
    float distance = uintBitsToFloat(hit.x) / max(-dot(normal, direction), 1e-4);
    vec4 random = white_noise(ivec4(probe, ray, 1, 0));
    vec3 radiance = ray_radiance(origin, direction, SPHERE_DENSITY, distance, normal, unpack_light(hit.z), random, true);
    radiance += unpack_light(hit.w);

    vec3 to_photon;
    vec3 for_photon = vec3(random.zy, white_noise(ivec4(probe, ray, 2, 0)).x);
    for_photon.x = (float(column * PROBE_PHASES + phase) + for_photon.x) / float(PROBE_RAYS);
    vec3 from_photon = photon_radiance(origin, vec3(0.0), for_photon, FAINT * luminance(radiance), to_photon);
    pixel = uvec4(pack_light(radiance), normal == vec3(0.0), pack_light(from_photon), pack_direction(to_photon));
}
