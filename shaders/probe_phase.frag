// Projects some phases of the probes' samples onto spherical harmonics.
#include "harmonics.glsl"
#include "packing.glsl"
#include "probe_grid.glsl"

uniform usampler2D probe_samples;
uniform int first_phase;

out vec4 pixel;

void main() {
    int probe = int(gl_FragCoord.x), phase = int(gl_FragCoord.y) / HARMONICS, index = int(gl_FragCoord.y) % HARMONICS;
    pixel = vec4(0.0);
    for (int column = 0; column < RAYS_PER_PHASE; column++) {
        uvec4 texel = texelFetch(probe_samples, ivec2(probe, (phase - first_phase) * RAYS_PER_PHASE + column), 0);
        pixel += vec4(unpack_light(texel.x), texel.y) * harmonic(index, ray_direction(phase * RAYS_PER_PHASE + column));
        pixel.rgb += unpack_light(texel.z) * harmonic(index, unpack_direction(texel.w));
    }
    pixel *= HARMONIC_SCALES[index] / float(PROBE_RAYS);
}
