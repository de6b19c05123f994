// Turns the absorbance in each of a pixel's bins into their weights. The lit shader has no sampler
// to spare, so the lower half of the target is a slab, and the upper half holds the weights.
#include "remainder_bins.glsl"
#include "see_through.glsl"

uniform sampler2D remainder_moments;
uniform sampler2D remainder_bins_0;
uniform sampler2D remainder_bins_1;
uniform sampler2D remainder_bins_2;

out vec4 pixel;

// Where a slab has its end, this has its mean depth, up to which the fog's beams are found.
vec4 slab_and_spread(ivec2 here) {
    vec3 moments = texelFetch(remainder_moments, here, 0).xyz;
    vec2 spread = spread_of(moments);
    float start = slab_at(here).y;
    return vec4(start, moments.x > 0.0 ? start * (0.99 + 0.01 * exp(spread.x)) : NO_SURFACE, spread);
}

vec4 weights(ivec2 here) {
    mat3x4 bins = mat3x4(texelFetch(remainder_bins_0, here, 0), texelFetch(remainder_bins_1, here, 0), texelFetch(remainder_bins_2, here, 0));
    uvec4 bytes = uvec4(0u);
    float reaching = 1.0;
    for (int bin = 0; bin < BINS; bin++) {
        float absorbance = bins[bin / 4][bin % 4], passed = exp(-absorbance);
        // This is the mean share of light that reaches the surfaces of a bin, were they evenly mixed.
        float weight = reaching * (absorbance > 1e-2 ? (1.0 - passed) / absorbance : 1.0);
        bytes[bin / 3] |= weight_as_byte(weight) << uint(8 * (bin % 3));
        reaching *= passed;
    }
    return vec4(bytes);
}

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    int height = textureSize(remainder_moments, 0).y;
    pixel = here.y < height ? slab_and_spread(here) : weights(here - ivec2(0, height));
}
