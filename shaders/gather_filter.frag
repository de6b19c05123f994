// One step of an edge-avoiding a-trous filter (Dammertz and others) over the final gather. It blurs
// only as far as the noise needs, so detail comes in as rays add up.
#include "irradiance_texel.glsl"
#include "sampling.glsl"

uniform usampler2D probe_light;
uniform sampler2D unfiltered_traced;
uniform sampler2D unfiltered_predicted;
uniform int filter_step;  // in texels: 1, and then twice the last

// As in gather_rescale.frag, but the history counts the neighbours' too, and the mean square is a variance.
layout(location = 0) out vec4 traced;
layout(location = 1) out vec4 predicted;

const float NOISE_ALLOWED = 0.015;
const float EDGE = 2.0;  // standard deviations: a larger difference is taken to be real

// Returns the rays' light over the probes', and the variance of that.
vec2 correction(vec4 traced, vec4 predicted) {
    float rays = luminance(traced.rgb), probes = luminance(predicted.rgb) + 0.02 * rays + 1e-12;
    return vec2(rays / probes, predicted.a / max(traced.a, 1.0) / (probes * probes));
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy), last = textureSize(unfiltered_traced, 0) - 1;
    Irradiance here = unpack_irradiance(texelFetch(probe_light, texel, 0));
    traced = texelFetch(unfiltered_traced, texel, 0);
    predicted = texelFetch(unfiltered_predicted, texel, 0);
    if (here.depth == 0.0) return;
    vec3 point = texel_point(texel, here), traced_sum = vec3(0.0);
    float tolerance = 0.35 * float(filter_step) * texel_height(here.depth);
    float total = 0.0, squares = 0.0;
    vec4 predicted_sum = vec4(0.0);
    vec2 own_correction = correction(traced, predicted);
    for (int i = 0; i < 9; i++) {
        ivec2 offset = ivec2(i % 3, i / 3) - 1, at = texel + filter_step * offset, inside = clamp(at, ivec2(0), last);
        Irradiance other = unpack_irradiance(texelFetch(probe_light, inside, 0));
        vec4 other_traced = texelFetch(unfiltered_traced, inside, 0), other_predicted = texelFetch(unfiltered_predicted, inside, 0);
        float weight = surface_weight(here.normal, other, texel_point(inside, other) - point, tolerance);
        weight *= at == inside ? (offset.x == 0 ? 1.0 : 0.5) * (offset.y == 0 ? 1.0 : 0.5) : 0.0;
        // One texel's rays are too few to tell their variance, so the first step stops only at edges.
        vec2 other_correction = correction(other_traced, other_predicted);
        float apart = own_correction.x - other_correction.x;
        if (filter_step > 1) weight *= exp(-apart * apart / (EDGE * EDGE * (own_correction.y + other_correction.y) + 1e-6));
        float rays = weight * other_traced.a;
        traced_sum += rays * other_traced.rgb;
        predicted_sum += rays * other_predicted;
        total += rays;
        squares += rays * weight;
    }
    vec3 blurred = traced_sum / total;
    float mean = luminance(blurred), variance = predicted_sum.a / total;
    if (filter_step == 1) variance = max(variance - mean * mean, 0.0);
    // After the first step the neighbours overlap, and have half of their rays in common.
    float gathered = max(total * total / squares * (filter_step == 1 ? 1.0 : 0.56), traced.a);
    float needed = (variance + mean * mean / traced.a) / max(NOISE_ALLOWED * NOISE_ALLOWED * mean * mean, 1e-30);
    float amount = mean == 0.0 ? 1.0 : clamp(log2(max(needed / traced.a, 1.0)) / 2.0, 0.0, 1.0);
    traced = vec4(mix(traced.rgb, blurred, amount), mix(traced.a, gathered, amount));
    predicted = vec4(mix(predicted.rgb, predicted_sum.rgb / total, amount), variance);
}
