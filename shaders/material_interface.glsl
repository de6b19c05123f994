// What a material's shader may use, which docs/shaders.md lists. There, these names have no
// `engine_`: see engine/render/user_glsl.py.

uniform float time;
#define engine_time time

struct engine_Vertex {
    vec3 position;
    vec3 normal;
    vec2 uv;
    vec4 color;
    mat4 world_from_model;
};

struct engine_Surface {
    vec3 color;
    float alpha;
    vec3 emissive;
    vec3 normal;
    float roughness;
    float metallic;
    vec3 position;
    vec2 uv;
    vec3 to_eye;
};

struct engine_Light {
    vec3 direction;
    vec3 color;
};

// Returns an sRGB colour as the pipeline lights it: linear in "hdr", and unchanged in "classic".
vec3 engine_from_srgb(vec3 color) {
    if (!HDR) return color;
    return mix(color / 12.92, pow(max(color + 0.055, 0.0) / 1.055, vec3(2.4)), greaterThan(color, vec3(0.04045)));
}
