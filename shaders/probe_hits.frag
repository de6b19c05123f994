// Traces some phases of the probes' rays. What they hit is kept until a probe, a mesh or a sun changes.
//
// A texel holds the distance from the probe to the plane that was hit, that plane's normal, the
// albedo, and the emission with the reflected sunlight. A ray that escapes has no normal, and its
// tint for an albedo.
#include "hit_direct_light.glsl"

out uvec4 pixel;

void main() {
    int probe = int(gl_FragCoord.x), ray = int(gl_FragCoord.y);
    vec3 direction = ray_direction(ray);
    bool is_needed = needs_tracing(probe);
    vec3 origin = probe_record(probe).xyz;
    vec4 random = white_noise(ivec4(probe, ray, 0, 0));
    Hit hit;
    bool is_hit = trace(origin, direction, is_needed ? FAR : 0.0, random.x, hit), is_lit = is_hit && !hit.is_back;
    vec3 tint = ray_tint;
    vec3 sunlight = sun_irradiance(origin + (is_lit ? hit.distance : 0.0) * direction, is_lit ? hit.normal : vec3(0.0), random.yz);
    if (!is_needed) discard;

    if (!is_hit) {
        pixel = uvec4(floatBitsToUint(FAR), pack_direction(vec3(0.0)), pack_light(tint), 0u);
    } else if (hit.is_back) {  // the probe is inside a mesh, and sees nothing this way
        pixel = uvec4(floatBitsToUint(0.0), pack_direction(-direction), 0u, 0u);
    } else {
        uint normal = pack_direction(hit.normal);
        float facing = max(-dot(unpack_direction(normal), direction), 1e-4);
        float density = gather_density(SPHERE_DENSITY, facing, hit.distance);
        vec3 emission = hit.emission * balance(density, emitter_share * hit.emitter_density);
        emission += reflectance_of(hit) * sunlight;
        pixel = uvec4(floatBitsToUint(hit.distance * facing), normal, pack_light(reflectance_of(hit)), pack_light(emission));
    }
}
