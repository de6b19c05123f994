// Takes the last step of the filter, and writes the final gather's light, or the probes' where the
// gather is still too noisy to trust.
#include "gather_filter.glsl"

uniform float exposure;

layout(location = 0) out uvec4 pixel;
layout(location = 1) out uvec4 kept;  // for gather_reproject.frag

const float PROBE_ERROR = 0.1;  // about how far off the probes usually are

void main() {
    vec4 traced, predicted;
    filter_texel(ivec2(gl_FragCoord.xy), traced, predicted);
    float rays = luminance(traced.rgb), probes = luminance(predicted.rgb);
    float doubt = PROBE_ERROR * PROBE_ERROR * probes * probes + 0.25 * (rays - probes) * (rays - probes);
    float noise = (predicted.a + rays * rays) / max(traced.a, 1e-9);
    vec3 color = mix(predicted.rgb, traced.rgb, doubt / max(doubt + noise, 1e-30));

    here.sky *= min(luminance(color) / max(luminance(irradiance_towards(here, here.normal)), 1e-20), 1.0);
    here.color = exposure * color / (1.0 + dot(here.lean, here.normal));
    kept = pixel = here.depth > 0.0 ? pack_irradiance(here) : uvec4(0u);
}
