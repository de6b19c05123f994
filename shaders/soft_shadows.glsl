// Percentage-closer soft shadows (PCSS): sharp where a blocker touches, wider with its distance.
//
// The rays from a point to a light with a size fill a cone. One sweep finds how far away the blockers in
// the cone are; a second measures how much of the cone they cover at that distance.
#include "noise.glsl"
#include "shadow_tints.glsl"

const int SEARCH_TAPS = 24;
const int FILTER_TAPS = 32;
const float GOLDEN_ANGLE = 2.39996323;
const float WIDEST_SEARCH = 0.25;  // of a sun map's half-width
const float NEAREST_BLOCKER = 0.2;  // of the way from a local light to the point

struct LightCone {
    vec3 apex;
    vec3 normal;
    mat3 axes;  // two across the cone, and one towards the light
    float size;  // a local light's radius, or the tangent of a sun's
    float range;  // to a local light
};

// Returns the radius, round the apex, of the penumbra of a blocker `gap` nearer to the light.
float penumbra(ShadowMap map, LightCone cone, float gap) {
    return cone.size * gap / (map.perspective ? cone.range - gap : 1.0);
}

// Returns how much nearer to the light something must be to block from `radius` to one side.
float min_blocker_gap(ShadowMap map, LightCone cone, float radius) {
    return map.perspective ? cone.range * radius / (cone.size + radius) : radius / cone.size;
}

// Looks `radius` to one side of the apex, from `lift` towards the light, or from the receiver's
// own plane if that is nearer to it.
MapPoint cone_tap(ShadowMap map, LightCone cone, float angle, float radius, float lift) {
    vec3 side = cone.axes * vec3(cos(angle), sin(angle), 0.0) * radius;
    lift = max(lift, -dot(cone.normal, side) / max(dot(cone.normal, cone.axes[2]), 0.02));
    vec3 p = cone.apex + side;
    return locate(map, map.perspective ? p * max(1.0 - lift / cone.range, 0.01) : p + vec3(0, 0, lift));
}

// The blocker search. Returns the penumbra's radius at the apex, or 0 with no blocker in the cone.
float find_penumbra(ShadowMap map, LightCone cone, float turn, bool of_tints) {
    vec2 to_depth = tile_depth_map(map.tile);
    float widest = map.perspective
        ? penumbra(map, cone, cone.range * (1.0 - NEAREST_BLOCKER))
        : min(penumbra(map, cone, -cone.apex.z + to_depth.y / to_depth.x),
              WIDEST_SEARCH * tile_half_size(map.tile) / tile_zoom(map.tile));
    float gaps = 0.0, found = 0.0;
    for (int i = 0; i < SEARCH_TAPS; i++) {
        // Crowded towards the middle, where the near blockers with narrow penumbras are.
        float fraction = float(i) / float(SEARCH_TAPS - 1);
        float radius = widest * fraction * sqrt(fraction);
        float lift = 0.5 * min_blocker_gap(map, cone, radius);  // or the receiver would find itself
        MapPoint tap = cone_tap(map, cone, turn + float(i) * GOLDEN_ANGLE, radius, lift);
        float depth = of_tints ? first_tint_depth(tap) : texelFetch(shadow_depths, ivec2(tap.texel), 0).r;
        if (depth >= min(tap.depth, 1.0)) continue;
        to_depth = tile_depth_map(tap.tile);
        float along = map.perspective ? to_depth.x / (depth - 1.0) : (depth - to_depth.y) / to_depth.x;
        gaps += map.perspective ? cone.range - (cone.range - lift) * along / tap.along : -cone.apex.z - along;
        found += 1.0;
    }
    return found == 0.0 ? 0.0 : clamp(penumbra(map, cone, gaps / found), 0.0, widest);
}

// `sharp` is the visibility for a light of no size. It is used where the penumbra is under a texel.
// With `of_tints` the blockers are the see-through casters, and else the opaque ones.
vec3 soft_shadow(ShadowMap map, vec3 p, vec3 normal, vec3 to_light, float size, vec3 sharp, bool of_tints) {
    vec3 across = normalize(cross(to_light, abs(to_light.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
    LightCone cone = LightCone(p, normal, mat3(across, cross(to_light, across), to_light), size, length(p));
    float noise = pixel_noise(), turn = 6.2831853 * noise;
    float radius = find_penumbra(map, cone, turn, of_tints);
    float softness = smoothstep(0.5, 1.5, radius / texel_width(map, p) / (of_tints ? 2.0 : 1.0));
    if (softness == 0.0) return sharp;
    vec3 lit = vec3(0.0);
    for (int i = 0; i < FILTER_TAPS; i++) {
        float aside = radius * sqrt((float(i) + 0.5) / float(FILTER_TAPS));
        // Lifted no further, or a low crate would leak light under the wide penumbra of a tree.
        float lift = min(0.5 * min_blocker_gap(map, cone, aside), aside);
        MapPoint tap = cone_tap(map, cone, turn + float(i) * GOLDEN_ANGLE, aside, lift);
        lit += of_tints ? nearest_tint(tap) : vec3(compare(tap.texel, tap.depth));
    }
    return mix(sharp, lit / float(FILTER_TAPS), softness);
}
