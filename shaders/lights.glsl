// The frame's lights, and how much of each arrives at a point. Suns come first; the point and spot
// lights after them are called lamps here.
#include "data.glsl"

uniform int sun_count;
uniform int light_count;
uniform vec4 few_lights[FEW_LIGHT_TEXELS];
uniform sampler2D many_lights;
uniform sampler2DArray cookies;

vec4 light_texel(int index) {
    return MANY_LIGHTS ? texelFetch(many_lights, data_coordinate(index), 0) : few_lights[index];
}

#include <light accessors>

struct Arrival {
    vec3 to_light;
    float falloff;
    float cone;
};

// Into the light's own axes, in which it shines along -Z.
vec3 to_light_space(int light, vec3 vector) {
    vec3 right = light_right(light), back = light_back(light);
    return vector * mat3(right, cross(back, right), back);
}

Arrival sun_arrival(int light) {
    return Arrival(light_back(light), 1.0, 1.0);
}

Arrival lamp_arrival(int light, vec3 position) {
    vec3 offset = light_position(light) - position;
    float d = max(length(offset), 1e-9);
    Arrival arrival = Arrival(offset / d, 0.0, 1.0);
    if (d >= light_reach(light)) return arrival;
    float edge = d * light_inverse_range(light);
    float divisor = dot(light_attenuation(light), vec3(1.0, d, d * d));
    arrival.falloff = max(1.0 - edge * edge * edge * edge, 0.0) / max(divisor, 1e-12);
    if (SPOTS) {
        float inside = dot(arrival.to_light, light_back(light)) - light_cos_outer(light);
        arrival.cone = clamp(inside * light_cone_sharpness(light), 0.0, 1.0);
    }
    return arrival;
}

// What a spot's cookie lets through. `blur` is the width to average over, in radians.
vec3 cookie(int light, vec3 to_light, float blur) {
    if (!COOKIES || light_cookie_layer(light) < 0.0) return vec3(1.0);
    vec3 ray = to_light_space(light, -to_light);
    float scale = light_cookie_scale(light) / max(-ray.z, 1e-4);
    float level = log2(max(blur * scale * float(textureSize(cookies, 0).x), 1.0));
    vec2 at = 0.5 + vec2(ray.x, -ray.y) * scale;
    vec4 texel = textureLod(cookies, vec3(at, light_cookie_layer(light)), level);
    return texel.rgb * texel.a;
}
