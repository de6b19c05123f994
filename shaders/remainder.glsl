// Weighs the surfaces behind the last peeled layer: see engine/render/see_through/remainder.py.
#include "refraction.glsl"
#include "remainder_bins.glsl"
#include "see_through.glsl"

// Returns the share of each colour behind a surface that shows through it.
vec3 passed_by(Surface surface) {
    return mix(vec3(1.0), TRANSMISSION ? transmitted_share(surface) : vec3(0.0), surface.coverage);
}

// Glass counts as blended, and hides what it takes of the colour that it passes best. It always
// hides a little, or its highlights would have no weight.
float alpha_of(Surface surface) {
    return TRANSMISSION ? max(1.0 - brightest(passed_by(surface)), 2e-3) : surface.coverage;
}

// Unlike alphas, these add up along a ray.
float absorbance(float alpha) {
    return -log(1.0 - clamp(alpha, 1e-4, 0.999));
}

// Returns what to multiply a surface's premultiplied colour and its alpha by. It is about the share
// of light that the remainder's surfaces in front of it pass.
float remainder_weight(float depth, float alpha) {
    ivec2 here = ivec2(gl_FragCoord.xy);
    vec4 slab = texelFetch(layer_bounds, here, 0);
    uvec4 bytes = uvec4(texelFetch(layer_bounds, here + ivec2(0, textureSize(layer_bounds, 0).y / 2), 0));
    float place = place_among_bins(distance_behind(slab.x, depth), slab.zw);
    int bin = min(int(place), BINS - 2);
    return mix(bin_weight(bytes, bin), bin_weight(bytes, bin + 1), place - float(bin)) * absorbance(alpha) / max(alpha, 1e-4);
}
