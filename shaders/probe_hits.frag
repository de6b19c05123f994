// Traces one phase of the probes' rays. What they hit is kept until a probe or a mesh moves.
//
// A texel holds the distance from the probe to the plane that was hit, that plane's normal, the
// albedo, and the emission. A ray that escapes has no normal, and its tint for an albedo.
#include "packing.glsl"
#include "photons.glsl"
#include "probe_grid.glsl"

out uvec4 pixel;

void main() {
    int probe = int(gl_FragCoord.x), ray = int(gl_FragCoord.y);
    vec3 direction = ray_direction(ray);
    bool is_needed = needs_tracing(probe);
    Hit hit;
    bool is_hit = trace(probe_record(probe).xyz, direction, is_needed ? FAR : 0.0, white_noise(ivec4(probe, ray, 0, 0)).x, hit);
    if (!is_needed) discard;

    if (!is_hit) {
        pixel = uvec4(floatBitsToUint(FAR), pack_direction(vec3(0.0)), pack_light(ray_tint), 0u);
    } else if (hit.is_back) {  // the probe is inside a mesh, and sees nothing this way
        pixel = uvec4(floatBitsToUint(0.0), pack_direction(-direction), 0u, 0u);
    } else {
        uint normal = pack_direction(hit.normal);
        float facing = max(-dot(unpack_direction(normal), direction), 1e-4);
        float density = gather_density(SPHERE_DENSITY, facing, hit.distance);
        vec3 emission = hit.emission * balance(density, emitter_share * hit.emitter_density);
        pixel = uvec4(floatBitsToUint(hit.distance * facing), normal, pack_light(reflectance_of(hit)), pack_light(emission));
    }
}
