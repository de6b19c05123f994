// Draws the surfaces behind the last peeled layer, for each step of blending them but their shading.
// The steps share a program, so that a material compiles only one more.
#include "surface_hooks.glsl"
#include "remainder.glsl"

const int MEASURE = 0, BIN = 1, TINT = 2, BLEND = 3;  // as in engine/render/see_through/remainder.py

uniform int remainder_step;
uniform sampler2D sums;  // the moments for BIN, and the weighted colours for BLEND

layout(location = 0) out vec4 pixel;
layout(location = 1) out vec4 middle_bins;
layout(location = 2) out vec4 far_bins;

vec4 shares_of_bins(float place, float first) {
    return max(1.0 - abs(place - first - vec4(0.0, 1.0, 2.0, 3.0)), 0.0);
}

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    Surface surface = evaluate_surface();
    float depth = layer_depth(world_position), start = slab_at(here).y, alpha = alpha_of(surface);
    if (surface.coverage == 0.0 || is_solid(surface.coverage) || depth <= start || !is_in_drawn_depths(depth)) discard;

    float behind = distance_behind(start, depth);
    pixel = middle_bins = far_bins = vec4(0.0);
    if (remainder_step == MEASURE) {
        pixel.xyz = absorbance(alpha) * vec3(1.0, behind, behind * behind);
    } else if (remainder_step == BIN) {
        float place = place_among_bins(behind, spread_of(texelFetch(sums, here, 0).xyz));
        pixel = absorbance(alpha) * shares_of_bins(place, 0.0);
        middle_bins = absorbance(alpha) * shares_of_bins(place, 4.0);
        far_bins = absorbance(alpha) * shares_of_bins(place, 8.0);
    } else if (remainder_step == TINT) {
        pixel = vec4(passed_by(surface) / max(1.0 - alpha, 1e-6), 1.0);
    } else {
        vec4 shaded = texelFetch(sums, here, 0);
        pixel = vec4(min(alpha * min(shaded.rgb, 6e4) / max(shaded.a, 1e-7), 6e4), alpha);
    }
}
