// Shadow bias and filtering. `shadow_visibility` is how much of a light a surface sees in each
// colour, from 0 to 1.
//
// No bias here is in metres: each is in texels of the map, so that one set serves every scale.
//
// A driver inlines every call that no constant rules out by itself, which is most of its time here.
// So large functions are called from one place, and a constant has an `if` of its own.
#include "shadow_tints.glsl"
#include "soft_shadows.glsl"

// The filter reads up to 1.5 texels away. The depth pass's slope offset covers one of them;
// this lifts the point clear of the rest, along the diagonal too.
const float NORMAL_OFFSET = 1.2;
const float LIGHT_OFFSET = 0.25;  // for rounding, on surfaces that face the light squarely
const int LIGHT_FEATURES = UNROLLED_0 | UNROLLED_1 | UNROLLED_2 | UNROLLED_3 | LOOPED_SUNS | LOOPED_LOCAL_LIGHTS;
const bool SOFT_SHADOWS = (LIGHT_FEATURES & SOFT_FEATURE) != 0;

// PCF over 3x3 texels under a quadratic B-spline, in four hardware-filtered taps.
float pcf(MapPoint point) {
    vec2 middle = floor(point.texel) + 0.5, t = point.texel - middle;
    vec2 before = 0.5 * (0.5 - t) * (0.5 - t), after = 0.5 * (0.5 + t) * (0.5 + t);
    vec2 halved = 0.5 * (1.0 - before - after);
    vec2 weight = halved + after;
    vec2 low = middle - before / (1.0 - weight), high = middle + after / weight;
    return mix(
        mix(compare(low, point.depth), compare(vec2(high.x, low.y), point.depth), weight.x),
        mix(compare(vec2(low.x, high.y), point.depth), compare(high, point.depth), weight.x),
        weight.y);
}

vec3 filtered_visibility(ShadowMap map, Light light, MapPoint point, vec3 p, vec3 normal, vec3 to_light) {
    vec3 tint = TINTED_SHADOWS ? filtered_tint(point) : vec3(1.0);
    int chosen = may_have(light, OVERRIDE_FEATURE) ? int(light_filter(light)) : AUTOMATIC_FILTER;
    if (chosen == NO_FILTER) return tint * compare(floor(point.texel) + 0.5, point.depth);
    if (chosen == AUTOMATIC_FILTER && ONE_TAP) return tint * compare(point.texel, point.depth);
    float visibility = pcf(point);
    if (SOFT_SHADOWS) if (may_have(light, SOFT_FEATURE) && light_size(light) != 0.0) {
        if (TINTED_SHADOWS) if (is_tinted(point)) tint = soft_shadow(map, p, normal, to_light, light_size(light), tint, true);
        visibility = soft_shadow(map, p, normal, to_light, light_size(light), vec3(visibility), false).r;
    }
    return tint * visibility;
}

// `p` and `normal` are in the light's space. `bulge` is how far the surface lies under its curve.
vec3 map_visibility(ShadowMap map, Light light, vec3 p, vec3 normal, float bulge) {
    vec3 to_light = map.perspective ? -normalize(p) : vec3(0, 0, 1);
    float facing = dot(normal, to_light), texel = texel_width(map, p);
    vec2 bias = may_have(light, OVERRIDE_FEATURE) ? light_bias(light) : vec2(-1.0);
    if (bias.y < 0.0) {
        float sine = sqrt(max(1.0 - facing * facing, 0.0));
        p += normal * sine * (NORMAL_OFFSET * texel + bulge) + to_light * LIGHT_OFFSET * texel;
    } else {
        float map_width = 2.0 * tile_half_size(map.tile) * texel;
        p += to_light * max(bias.x * (1.0 - facing), bias.y) * map_width;
    }
    MapPoint point = locate(map, p);
    bool is_covered = map.perspective || point.inside;
    if (!is_worked_out(light, is_covered)) return vec3(1.0);
    vec3 visibility = filtered_visibility(map, light, point, p, normal, to_light);
    return is_covered ? visibility : vec3(1.0);
}

// Reads a local light's map, or a sun's cascade and the next one if that fades in.
vec3 blended_visibility(Light light, vec3 position, vec3 normal, float bulge) {
    bool is_sun = may_have(light, SUN_FEATURE);
    vec3 p = to_light_space(light, is_sun ? position : position - light_position(light)), n = to_light_space(light, normal);
    float level = is_sun ? cascade_level(position) : 0.0;
    int cascade = is_sun ? cascade_at(light, level) : 0, last = is_sun ? cascade_at(light, level + CASCADE_BLEND) : 0;
    float share = cascade == last ? 1.0 : (float(cascade) - level) / CASCADE_BLEND;
    vec3 sum = vec3(0.0);
    do {
        ShadowMap map = sun_map(light, cascade);
        if (!is_sun) map = local_light_map(light);
        sum += share * map_visibility(map, light, p, n, bulge);
        share = 1.0 - share;
    } while (is_sun && ++cascade <= last);
    return sum;
}

vec3 shadow_visibility(Light light, vec3 position, vec3 normal, float bulge) {
    if (!may_have(light, SHADOW_FEATURE) || !is_worked_out(light, has_shadow(light))) return vec3(1.0);
    vec3 visibility = blended_visibility(light, position, normal, bulge);
    return has_shadow(light) ? visibility : vec3(1.0);
}
