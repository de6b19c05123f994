// The frame's lights, and how much of each reaches a point. A sun is a directional light, and a
// local light is a point or spot light.
#include "data.glsl"

uniform vec4 unrolled_lights[UNROLLED_TEXELS];
uniform usampler2D light_data;  // the lights, then their shadow tiles, then the clusters' masks
uniform sampler2DArray cookies;

// `features` is always a constant, so the compiler drops the code for what a light cannot have.
// engine/lighting/light_variant.py chooses them.
struct Light {
    int index;
    int features;
};

bool may_have(Light light, int feature) {
    return (light.features & feature) != 0;
}

// Returns whether to work out what a light may not need. An unrolled light is drawn in software,
// which runs every branch, and runs it slower than straight code.
bool is_worked_out(Light light, bool is_needed) {
    return is_needed || may_have(light, UNROLLED_FEATURE);
}

uvec4 light_data_texel(int index) {
    return texelFetch(light_data, data_coordinate(index), 0);
}

vec4 light_texel(Light light, int texel) {
    int index = LIGHT_TEXELS * light.index + texel;
    if (may_have(light, UNROLLED_FEATURE)) return unrolled_lights[index];
    return uintBitsToFloat(light_data_texel(index));
}

#include <light accessors>

struct LightSample {
    vec3 to_light;
    float falloff;
    float cone;
};

// Rotates a vector into the light's own axes, in which it shines along -Z.
vec3 to_light_space(Light light, vec3 vector) {
    vec3 right = light_right(light), back = light_back(light);
    return vector * mat3(right, cross(back, right), back);
}

LightSample sample_light(Light light, vec3 position) {
    if (may_have(light, SUN_FEATURE)) return LightSample(light_back(light), 1.0, 1.0);
    vec3 offset = light_position(light) - position;
    float d = max(length(offset), 1e-9);
    LightSample incoming = LightSample(offset / d, 0.0, 1.0);
    if (d >= light_reach(light)) return incoming;
    float edge = d * light_inverse_range(light);
    float divisor = dot(light_attenuation(light), vec3(1.0, d, d * d));
    incoming.falloff = max(1.0 - edge * edge * edge * edge, 0.0) / max(divisor, 1e-12);
    if (may_have(light, SPOT_FEATURE)) {
        float inside = dot(incoming.to_light, light_back(light)) - light_cos_outer(light);
        incoming.cone = clamp(inside * light_cone_sharpness(light), 0.0, 1.0);
        if (may_have(light, CONE_EXPONENT_FEATURE)) incoming.cone = pow(incoming.cone, light_cone_exponent(light));
    }
    return incoming;
}

// Returns false if a local light adds nothing at a point. Its ambient term ignores its cone.
bool may_reach(Light light, vec3 position) {
    vec3 offset = light_position(light) - position;
    float d = length(offset);
    bool is_in_cone = !may_have(light, SPOT_FEATURE) || dot(offset, light_back(light)) >= d * light_cos_outer(light);
    return d < light_reach(light) && (is_in_cone || may_have(light, AMBIENT_FEATURE));
}

// Returns what a spot's cookie lets through. `blur` is the width to average over, in radians.
vec3 cookie(Light light, vec3 to_light, float blur) {
    if (!may_have(light, COOKIE_FEATURE) || light_cookie_layer(light) < 0.0) return vec3(1.0);
    vec3 ray = to_light_space(light, -to_light);
    float scale = light_cookie_scale(light) / max(-ray.z, 1e-4);
    float level = log2(max(blur * scale * float(textureSize(cookies, 0).x), 1.0));
    vec2 at = 0.5 + vec2(ray.x, -ray.y) * scale;
    vec4 texel = textureLod(cookies, vec3(at, light_cookie_layer(light)), level);
    return texel.rgb * texel.a;
}
