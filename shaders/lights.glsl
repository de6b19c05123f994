// The frame's lights, and how much of each arrives at a point. Point and spot lights are "lamps".
#include "data.glsl"

uniform vec4 pinned_lights[PINNED_TEXELS];
uniform sampler2D lights;
uniform sampler2DArray cookies;

// `traits` is always a constant, so the compiler drops the code for what a light cannot have.
// engine/lighting/light_variant.py chooses them.
struct Light {
    int index;
    int traits;
};

bool may_be(Light light, int trait) {
    return (light.traits & trait) != 0;
}

vec4 light_texel(Light light, int texel) {
    int index = LIGHT_TEXELS * light.index + texel;
    if (may_be(light, PINNED_TRAIT)) return pinned_lights[index];
    return texelFetch(lights, data_coordinate(index), 0);
}

#include <light accessors>

struct Arrival {
    vec3 to_light;
    float falloff;
    float cone;
};

// Into the light's own axes, in which it shines along -Z.
vec3 to_light_space(Light light, vec3 vector) {
    vec3 right = light_right(light), back = light_back(light);
    return vector * mat3(right, cross(back, right), back);
}

Arrival arrival_at(Light light, vec3 position) {
    if (may_be(light, SUN_TRAIT)) return Arrival(light_back(light), 1.0, 1.0);
    vec3 offset = light_position(light) - position;
    float d = max(length(offset), 1e-9);
    Arrival arrival = Arrival(offset / d, 0.0, 1.0);
    if (d >= light_reach(light)) return arrival;
    float edge = d * light_inverse_range(light);
    float divisor = dot(light_attenuation(light), vec3(1.0, d, d * d));
    arrival.falloff = max(1.0 - edge * edge * edge * edge, 0.0) / max(divisor, 1e-12);
    if (may_be(light, SPOT_TRAIT)) {
        float inside = dot(arrival.to_light, light_back(light)) - light_cos_outer(light);
        arrival.cone = clamp(inside * light_cone_sharpness(light), 0.0, 1.0);
        if (may_be(light, CONE_EXPONENT_TRAIT)) arrival.cone = pow(arrival.cone, light_cone_exponent(light));
    }
    return arrival;
}

// What a spot's cookie lets through. `blur` is the width to average over, in radians.
vec3 cookie(Light light, vec3 to_light, float blur) {
    if (!may_be(light, COOKIE_TRAIT) || light_cookie_layer(light) < 0.0) return vec3(1.0);
    vec3 ray = to_light_space(light, -to_light);
    float scale = light_cookie_scale(light) / max(-ray.z, 1e-4);
    float level = REDUCED_SHADING ? 0.0 : log2(max(blur * scale * float(textureSize(cookies, 0).x), 1.0));
    vec2 at = 0.5 + vec2(ray.x, -ray.y) * scale;
    vec4 texel = textureLod(cookies, vec3(at, light_cookie_layer(light)), level);
    return texel.rgb * texel.a;
}
