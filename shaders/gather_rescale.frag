// Scales the final gather's history to the light as it is now, for gather_filter.frag.
#include "irradiance_texel.glsl"
#include "sampling.glsl"

uniform usampler2D probe_light;
uniform sampler2D traced_history;
uniform sampler2D predicted_history;

layout(location = 0) out vec4 traced;  // the paths' light, and how many paths it is the mean of
layout(location = 1) out vec4 predicted;  // the probes' light, and the mean square of the paths' luminance

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    Irradiance here = unpack_irradiance(texelFetch(probe_light, texel, 0));
    traced = texelFetch(traced_history, texel, 0);
    predicted = texelFetch(predicted_history, texel, 0);
    vec3 now = irradiance_towards(here, here.normal), padding = vec3(0.02 * luminance(predicted.rgb) + 1e-12);
    vec3 scale = min((now + padding) / (predicted.rgb + padding), 2.0);
    traced.rgb *= scale;
    predicted = vec4(now, predicted.a * luminance(scale) * luminance(scale));
}
