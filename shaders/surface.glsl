// The point of a mesh that a fragment shows.
#include "eye.glsl"

in vec3 world_position;
in vec3 world_normal;
in vec2 uv;
in float bulge;
flat in vec3 material_color;
flat in vec3 material_specular;
flat in vec3 material_emissive;
flat in float shininess;
flat in float metallic;
flat in float roughness;
flat in float alpha_cutoff;

uniform sampler2D color_map;
uniform sampler2D specular_map;

struct Surface {
    vec3 position;
    vec3 normal;
    vec3 to_eye;
    vec3 color;
    vec3 specular;
    float coverage;
};

float solid_at(vec2 at) {
    return step(alpha_cutoff, textureLod(color_map, at, 0.0).a);
}

// How much of the pixel a cut-out covers. The mask is tested before it is averaged, so that a wire
// fence fades with distance and does not vanish.
float mask_coverage() {
    if (!MULTISAMPLED) return solid_at(uv);
    vec2 a = 0.375 * dFdx(uv) + 0.125 * dFdy(uv), b = 0.375 * dFdy(uv) - 0.125 * dFdx(uv);
    return (solid_at(uv + a) + solid_at(uv - a) + solid_at(uv + b) + solid_at(uv - b)) / 4.0;
}

Surface surface_here() {
    Surface surface;
    surface.position = world_position;
    surface.normal = world_normal * inversesqrt(max(dot(world_normal, world_normal), 1e-12));
    if (!gl_FrontFacing) surface.normal = -surface.normal;
    surface.to_eye = normalize(eye_position - world_position);
    surface.color = material_color;
    if (COLOR_MAP) surface.color *= texture(color_map, uv).rgb;
    surface.specular = material_specular;
    if (SPECULAR_MAP) surface.specular *= texture(specular_map, uv).rgb;
    surface.coverage = MASKED ? mask_coverage() : 1.0;
    if (MASKED && surface.coverage == 0.0) discard;
    return surface;
}
