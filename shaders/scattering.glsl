// Volumetric fog: marches a view ray, and sums the light that is scattered towards the camera.
#include "clusters.glsl"
#include "fog.glsl"
#include "shadow_tints.glsl"

const int SUN_STEPS = 32;
const int LOCAL_LIGHT_STEPS = 16;
const float FORWARD_BIAS = 0.3;  // mist sends a little more light onwards than back
const float FOG_DEPTHS = 4.0;  // past this many times 1 / density, under 2% gets through

vec3 ray_start;

// Henyey and Greenstein's phase function, scaled to average 1.
float phase(float cosine) {
    float g = FORWARD_BIAS, below = 1.0 + g * g - 2.0 * g * cosine;
    return (1.0 - g * g) / (below * sqrt(below));
}

vec3 fog_visibility(ShadowMap map, vec3 p) {
    MapPoint point = locate(map, p);
    return map.perspective || point.inside ? nearest_tint(point) * compare(point.texel, point.depth) : vec3(1.0);
}

vec3 scattered_by_sun(Light sun, vec3 ray, float end) {
    float scattered = 1.0 - exp(-fog_density * end);
    vec3 lit = vec3(1.0);
    if (has_shadow(sun)) {
        lit = vec3(0.0);
        for (int i = 0; i < SUN_STEPS; i++) {
            // Steps of equal share in the result, then crowded towards the camera, where shafts are.
            float u = (float(i) + bayer_offset(ivec2(gl_FragCoord.xy))) / float(SUN_STEPS);
            vec3 position = ray_start - ray * log(1.0 - scattered * u * u) / fog_density;
            ShadowMap map = sun_map(sun, cascade_at(sun, cascade_level(position)));
            lit += fog_visibility(map, to_light_space(sun, position)) * 2.0 * u / float(SUN_STEPS);
        }
    }
    return light_scattered(sun) * scattered * lit * phase(dot(ray, light_back(sun)));
}

// Narrows `span` to where the ray is inside a spot's cone. `start` is from the light to the camera.
vec2 within_cone(Light light, vec3 start, vec3 ray, vec2 span) {
    float cosine = light_cos_outer(light);
    if (!may_have(light, SPOT_FEATURE) || cosine < 0.05) return span;
    vec3 axis = -light_back(light);
    float along = dot(ray, axis), ahead = dot(start, axis), squared = cosine * cosine;
    float a = along * along - squared;
    float b = along * ahead - squared * dot(ray, start);
    float c = ahead * ahead - squared * dot(start, start);
    if (abs(a) < 1e-6) return span;
    float discriminant = b * b - a * c;
    if (a < 0.0 && discriminant < 0.0) return vec2(0.0);
    vec2 roots = -b / a + vec2(-1.0, 1.0) * sqrt(max(discriminant, 0.0)) / abs(a);
    // A ray steeper than the cone's side crosses it. One that is not stays in it, at one end.
    vec2 inside = a < 0.0 ? roots : along > 0.0 ? vec2(roots.y, span.y) : vec2(span.x, roots.x);
    return vec2(max(span.x, inside.x), min(span.y, inside.y));
}

vec3 scattered_by_local_light(Light light, vec3 ray, float end) {
    vec3 start = ray_start - light_position(light);
    float closest = -dot(start, ray), miss = length(start + ray * closest), reach = light_reach(light);
    if (miss >= reach) return vec3(0.0);
    float chord = sqrt((reach - miss) * (reach + miss));
    vec2 span = within_cone(light, start, ray, clamp(closest + vec2(-chord, chord), 0.0, end));
    if (span.x >= span.y) return vec3(0.0);

    // Steps of equal angle as the light sees them, so most fall where it is brightest. The width
    // keeps them from all falling on a light that the ray passes through.
    float width = max(miss, 0.1 * (span.y - span.x));
    vec2 angles = atan((span - closest) / width);
    float turn = (angles.y - angles.x) / float(LOCAL_LIGHT_STEPS);
    vec3 sum = vec3(0.0);
    for (int i = 0; i < LOCAL_LIGHT_STEPS; i++) {
        float slope = tan(angles.x + turn * (float(i) + bayer_offset(ivec2(gl_FragCoord.xy)))), t = closest + width * slope;
        LightSample incoming = sample_light(light, ray_start + ray * t);
        vec3 lit = vec3(incoming.falloff * incoming.cone * phase(dot(ray, incoming.to_light)));
        if (has_shadow(light)) {
            lit *= fog_visibility(local_light_map(light), to_light_space(light, start + ray * t));
        }
        float stride = width * (1.0 + slope * slope) * turn;
        sum += cookie(light, incoming.to_light, 0.01) * lit * stride * exp(-fog_density * t);
    }
    return light_scattered(light) * fog_density * sum;
}

vec3 ray_direction, gathered = vec3(0.0);
float ray_length;

void visit(Light light) {
    if (light_scattered(light) == vec3(0.0)) return;
    gathered += may_have(light, SUN_FEATURE)
        ? scattered_by_sun(light, ray_direction, ray_length)
        : scattered_by_local_light(light, ray_direction, ray_length);
}

// Returns the light from in front of a view depth, and that depth.
vec4 scattered_before(vec2 screen, float depth) {
    ViewRay view_ray = view_ray_through(screen);
    ray_start = camera_position + view_ray.origin;
    ray_direction = normalize(view_ray.direction);
    ray_length = min(depth * length(view_ray.direction), FOG_DEPTHS / fog_density);
    visit_lights(cluster_along(screen));
    return min(vec4(gathered, depth), MAX_DEPTH);
}
