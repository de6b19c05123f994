// One step of an edge-avoiding a-trous filter over the final gather. As in SVGF (Schied and others),
// the variance guides it: it blurs only as far as the noise needs, so detail comes in as paths add up.
#include "irradiance_texel.glsl"
#include "sampling.glsl"

uniform usampler2D probe_light;
uniform sampler2D filtered_traced;
uniform sampler2D filtered_predicted;
uniform int filter_step;  // in texels: 1, and then twice the last

const float NOISE_ALLOWED = 0.015;
const float EDGE = 2.0;  // standard deviations: a larger difference is taken to be real
const float FEW_PATHS = 20.0;  // may all have missed something bright, whatever their variance
const ivec2 AXES[4] = ivec2[](ivec2(1, 0), ivec2(0, 1), ivec2(1, 1), ivec2(1, -1));

struct Tap {
    vec4 traced;
    vec4 predicted;
    float on_surface;  // from 0 to 1
    vec2 estimate;  // its luminance, and the variance of that
};

Irradiance here;
vec3 point;

Tap tap_at(ivec2 texel) {
    ivec2 inside = clamp(texel, ivec2(0), textureSize(filtered_traced, 0) - 1);
    Irradiance other = unpack_irradiance(texelFetch(probe_light, inside, 0));
    float tolerance = 0.35 * float(filter_step) * texel_height(here.depth);
    float on_surface = texel == inside ? surface_weight(here.normal, other, texel_point(inside, other) - point, tolerance) : 0.0;
    vec4 paths = texelFetch(filtered_traced, inside, 0), probes = texelFetch(filtered_predicted, inside, 0);
    float mean = luminance(paths.rgb), count = max(paths.a, 1.0), unseen = FEW_PATHS / count * max(mean, luminance(probes.rgb));
    return Tap(paths, probes, on_surface, vec2(mean, probes.a / count + unseen * unseen));
}

// Returns how much of a tap to take. It is judged with the tap opposite, if that is on the surface
// too: then an even slope in the light is no edge, and does not turn into terraces.
float weight_of(Tap tap, Tap opposite, Tap middle) {
    vec2 around = mix(tap.estimate, opposite.estimate, 0.5 * opposite.on_surface);
    float apart = around.x - middle.estimate.x;
    // One texel's paths are too few to tell their variance, so the first step looks only at surfaces.
    return tap.on_surface * (filter_step == 1 ? 1.0 : exp(-apart * apart / (EDGE * EDGE * (around.y + middle.estimate.y) + 1e-30)));
}

vec3 traced_sum = vec3(0.0);
vec4 predicted_sum = vec4(0.0);
vec2 path_sums = vec2(0.0);  // weighted once, and twice

void add(Tap tap, float weight) {
    float paths = weight * tap.traced.a;
    traced_sum += paths * tap.traced.rgb;
    predicted_sum += paths * tap.predicted;
    path_sums += paths * vec2(1.0, weight);
}

// Gives what gather.frag does, but the neighbours' paths count too, and the mean square is a variance.
void filter_texel(ivec2 texel, out vec4 traced, out vec4 predicted) {
    here = unpack_irradiance(texelFetch(probe_light, texel, 0));
    traced = predicted = vec4(0.0);
    if (here.depth == 0.0) return;
    point = texel_point(texel, here);
    Tap middle = tap_at(texel);
    add(middle, 1.0);
    for (int i = 0; i < 4; i++) {
        Tap ahead = tap_at(texel + filter_step * AXES[i]), behind = tap_at(texel - filter_step * AXES[i]);
        add(ahead, (i < 2 ? 0.5 : 0.25) * weight_of(ahead, behind, middle));
        add(behind, (i < 2 ? 0.5 : 0.25) * weight_of(behind, ahead, middle));
    }

    vec3 blurred = traced_sum / path_sums.x;
    float mean = luminance(blurred), variance = predicted_sum.a / path_sums.x, paths = middle.traced.a;
    if (filter_step == 1) variance = max(variance - mean * mean, 0.0);
    // After the first step the neighbours overlap, and have about half of their paths in common.
    float gathered = max(path_sums.x * path_sums.x / path_sums.y * (filter_step == 1 ? 1.0 : 0.56), paths);
    float needed = (variance / max(mean * mean, 1e-30) + FEW_PATHS / paths) / (NOISE_ALLOWED * NOISE_ALLOWED);
    float amount = clamp(log2(needed / paths) / 2.0, 0.0, 1.0);
    traced = mix(middle.traced, vec4(blurred, gathered), amount);
    predicted = vec4(mix(middle.predicted.rgb, predicted_sum.rgb / path_sums.x, amount), variance);
}
