// Reads what see-through casters leave of a light.
//
// A shadow map that has any has a second tile, of four maps at half its size or less. The lower two
// hold the depths of the first caster and of the second. The upper two hold what is left behind the
// first, and behind them all.
#include "shadow_maps.glsl"
#include "tint_packing.glsl"

uniform bool has_tints;  // a game's own shadow pass draws none

bool is_tinted(MapPoint point) {
    return TINTED_SHADOWS && has_tints && tile_tint_side(point.tile) > 0.0;
}

vec3 tint_texel(MapPoint point, vec2 at) {
    int side = int(tile_tint_side(point.tile));
    ivec2 texel = ivec2(tile_tint_corner(point.tile)) + clamp(ivec2(at), 0, side - 1);
    float depth = min(point.depth, 1.0);
    if (depth <= texelFetch(shadow_depths, texel, 0).r) return vec3(1.0);
    bool is_past_second = depth > texelFetch(shadow_depths, texel + ivec2(side, 0), 0).r;
    return unpack_tint(texelFetch(shadow_depths, texel + ivec2(is_past_second ? side : 0, side), 0).r);
}

vec2 in_tint_map(MapPoint point) {
    return (0.5 + 0.5 * (point.texel - tile_centre(point.tile)) / tile_half_size(point.tile)) * tile_tint_side(point.tile);
}

vec3 nearest_tint(MapPoint point) {
    return is_tinted(point) ? tint_texel(point, in_tint_map(point)) : vec3(1.0);
}

vec3 filtered_tint(MapPoint point) {
    if (!is_tinted(point)) return vec3(1.0);
    vec2 at = in_tint_map(point) - 0.5, t = fract(at);
    return mix(
        mix(tint_texel(point, at), tint_texel(point, at + vec2(1, 0)), t.x),
        mix(tint_texel(point, at + vec2(0, 1)), tint_texel(point, at + vec2(1, 1)), t.x),
        t.y);
}
