// Corrects the probes' light by the final gather, as far as that can be trusted yet.
#include "irradiance_texel.glsl"
#include "sampling.glsl"

uniform usampler2D probe_light;
uniform sampler2D smoothed_predicted;  // after the filter's first step
uniform sampler2D filtered_traced;
uniform sampler2D filtered_predicted;
uniform float exposure;

out uvec4 pixel;

const float PROBE_ERROR = 0.1;  // about how far off the probes usually are

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    Irradiance here = unpack_irradiance(texelFetch(probe_light, texel, 0));
    vec4 traced = texelFetch(filtered_traced, texel, 0), predicted = texelFetch(filtered_predicted, texel, 0);
    vec3 from_probes = texelFetch(smoothed_predicted, texel, 0).rgb;

    // The probes put back the slopes in the light that the filter flattened.
    float rays = luminance(traced.rgb), probes = luminance(predicted.rgb), padding = 0.02 * rays + 1e-12;
    vec3 corrected = traced.rgb * min((from_probes + padding) / (predicted.rgb + padding), 4.0);
    float doubt = PROBE_ERROR * PROBE_ERROR * probes * probes + 0.25 * (rays - probes) * (rays - probes);
    float noise = (predicted.a + rays * rays) / max(traced.a, 1e-9);
    vec3 color = mix(from_probes, corrected, doubt / max(doubt + noise, 1e-30));

    here.sky *= min(luminance(color) / max(luminance(from_probes), 1e-20), 1.0);
    here.color = exposure * color / (1.0 + dot(here.lean, here.normal));
    pixel = here.depth > 0.0 ? pack_irradiance(here) : uvec4(0u);
}
