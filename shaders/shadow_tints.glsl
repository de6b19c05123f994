// Reads what see-through casters leave of a light.
//
// A shadow map that has any has a second tile, of four maps at half its size or less. The lower two
// hold the depths of the first caster and of the second. The upper two hold what is left behind the
// first, and behind them all.
#include "shadow_maps.glsl"
#include "tint_packing.glsl"

uniform bool has_tints;  // a game's own shadow pass draws none

bool is_tinted(MapPoint point) {
    return has_tints && tile_tint_side(point.tile) > 0.0;
}

vec2 in_tint_map(MapPoint point) {
    return (0.5 + 0.5 * (point.texel - tile_centre(point.tile)) / tile_half_size(point.tile)) * tile_tint_side(point.tile);
}

ivec2 first_depth_texel(Tile tile, vec2 at) {
    return ivec2(tile_tint_corner(tile) + clamp(at, 0.0, tile_tint_side(tile) - 1.0));
}

// Returns the depth of the nearest see-through caster, or 1 if there is none.
float first_tint_depth(MapPoint point) {
    if (TINTED_SHADOWS) if (is_tinted(point)) return texelFetch(shadow_depths, first_depth_texel(point.tile, in_tint_map(point)), 0).r;
    return 1.0;
}

vec3 tint_texel(MapPoint point, vec2 at) {
    int side = int(tile_tint_side(point.tile));
    ivec2 texel = first_depth_texel(point.tile, at);
    float depth = min(point.depth, 1.0);
    if (depth <= texelFetch(shadow_depths, texel, 0).r) return vec3(1.0);
    bool is_past_second = depth > texelFetch(shadow_depths, texel + ivec2(side, 0), 0).r;
    return unpack_tint(texelFetch(shadow_depths, texel + ivec2(is_past_second ? side : 0, side), 0).r);
}

vec3 nearest_tint(MapPoint point) {
    if (TINTED_SHADOWS) if (is_tinted(point)) return tint_texel(point, in_tint_map(point));
    return vec3(1.0);
}

// Filters 3x3 texels under a quadratic B-spline, or at low quality 2x2 bilinearly.
vec3 filtered_tint(MapPoint point) {
    const int TAPS = ONE_TAP ? 2 : 3;
    if (!is_tinted(point)) return vec3(1.0);
    vec2 at = in_tint_map(point), first = floor(at - 0.5 * float(TAPS - 1)) + 0.5;
    vec3 sum = vec3(0.0);
    for (int i = 0; i < TAPS * TAPS; i++) {
        vec2 texel = first + vec2(i % TAPS, i / TAPS), away = abs(texel - at);
        vec2 spline = mix(0.75 - away * away, 0.5 * (1.5 - away) * (1.5 - away), greaterThan(away, vec2(0.5)));
        vec2 weight = ONE_TAP ? 1.0 - away : spline;
        sum += weight.x * weight.y * tint_texel(point, texel);
    }
    return sum;
}
