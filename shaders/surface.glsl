// Evaluates a material's factors and maps at a fragment.
#include "surface_hooks.glsl"
#include "eye.glsl"
#include "maps.glsl"

in vec3 world_position;
in vec3 world_normal;
in vec4 world_tangent;
in vec3 vertex_color;
in float bulge;
flat in vec3 color_factor;
flat in vec3 specular_factor;
flat in vec3 emissive_factor;
flat in float shininess;
flat in float metallic_factor;
flat in float roughness_factor;
flat in float normal_scale;
flat in float occlusion_strength;

uniform sampler2D specular_or_mr_map;  // Phong's specular map, or PBR's metallic-roughness one
uniform sampler2D normal_map;
uniform sampler2D occlusion_map;
uniform sampler2D emissive_map;
uniform vec3 world_origin;  // what all other positions are relative to

struct Surface {
    vec3 position;
    vec3 mesh_normal;  // with no normal map: the shadow bias uses it
    vec3 normal;
    vec3 to_eye;
    vec3 color;
    vec3 specular;
    vec3 emissive;
    float metallic;
    float roughness;
    float occlusion;  // multiplies indirect light: 1 where nothing is in the way
    float coverage;
};

engine_Surface custom_surface;  // as the material's shader left it

vec3 unit(vec3 vector) {
    return vector * inversesqrt(max(dot(vector, vector), 1e-36));
}

// Returns how much of the pixel a cut-out covers. The mask is tested before it is averaged, so that
// a wire fence fades with distance and does not vanish.
float mask_coverage(vec2 at) {
    if (!MULTISAMPLED) return alpha_test(at);
    vec2 a = 0.375 * dFdx(at) + 0.125 * dFdy(at), b = 0.375 * dFdy(at) - 0.125 * dFdx(at);
    return (alpha_test(at + a) + alpha_test(at - a) + alpha_test(at + b) + alpha_test(at - b)) / 4.0;
}

// Anisotropic filtering for a software rasteriser, whose own is several times slower than this.
vec4 anisotropic_color(vec2 at) {
    vec2 size = vec2(textureSize(color_map, 0)), dx = dFdx(at), dy = dFdy(at);
    float x = length(dx * size), y = length(dy * size), longer = max(max(x, y), 1.0);
    float width = max(max(min(x, y), longer / 4.0), 1.0);
    vec2 along = (x > y ? dx : dy) * (1.0 - width / longer);
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        sum += textureLod(color_map, at + along * (float(i) / 3.0 - 0.5), log2(width));
    }
    return sum / 4.0;
}

// A map's red is towards its right, and its green towards its top, where v is least.
vec3 mapped_normal(vec3 normal) {
    vec2 at = uv_for(NORMAL_MAP_INDEX);
    vec3 right = world_tangent.xyz, up = cross(normal, right) * world_tangent.w;
    if (!TANGENTS) {
        vec2 dx = dFdx(at), dy = dFdy(at);
        float side = sign(dx.x * dy.y - dx.y * dy.x);
        right = unit(dFdx(world_position) * dy.y - dFdy(world_position) * dx.y) * side;
        up = unit(dFdx(world_position) * dy.x - dFdy(world_position) * dx.x) * side;
    }
    right = unit(right - normal * dot(normal, right));
    up = cross(normal, right) * sign(dot(cross(normal, right), up));
    vec3 bump = (2.0 * texture(normal_map, at).rgb - 1.0) * vec3(normal_scale, normal_scale, 1.0);
    return unit(mat3(right, up, normal) * bump);
}

// Lets the `material` function of the material's shader change a surface.
void customise(inout Surface surface, float alpha) {
    engine_Surface s = engine_Surface(
        surface.color, alpha, surface.emissive, surface.normal, surface.roughness, surface.metallic,
        world_origin + surface.position, uv, surface.to_eye);
    hook_material(s);
    surface.color = s.color;
    surface.emissive = s.emissive;
    surface.normal = s.normal = unit(s.normal);
    surface.roughness = clamp(s.roughness, 0.0, 1.0);
    surface.metallic = clamp(s.metallic, 0.0, 1.0);
    custom_surface = s;
    if (CUSTOM_ALPHA && BLENDED) surface.coverage = clamp(s.alpha, 0.0, 1.0);
    if (CUSTOM_ALPHA && MASKED) {
        float blur = MULTISAMPLED ? fwidth(s.alpha) : 0.0, above = s.alpha - alpha_cutoff;
        surface.coverage = blur > 0.0 ? clamp(above / blur + 0.5, 0.0, 1.0) : step(0.0, above);
    }
}

Surface evaluate_surface() {
    Surface surface;
    surface.position = world_position;
    surface.to_eye = normalize(vector_to_camera(world_position));
    float side = gl_FrontFacing ? 1.0 : -1.0;
    surface.mesh_normal = side * unit(world_normal);
    surface.normal = NORMAL_MAP && !REDUCED_SHADING ? side * mapped_normal(unit(world_normal)) : surface.mesh_normal;

    vec2 at = uv_for(COLOR_MAP_INDEX);
    vec4 color = !COLOR_MAP ? vec4(1.0) : SHADER_ANISOTROPY ? anisotropic_color(at) : texture(color_map, at);
    vec3 specular_or_mr = SPECULAR_OR_MR_MAP ? texture(specular_or_mr_map, uv_for(SPECULAR_OR_MR_MAP_INDEX)).rgb : vec3(1.0);
    vec3 emissive = EMISSIVE_MAP ? texture(emissive_map, uv_for(EMISSIVE_MAP_INDEX)).rgb : vec3(1.0);
    float map_occlusion = OCCLUSION_MAP ? texture(occlusion_map, uv_for(OCCLUSION_MAP_INDEX)).r : 1.0;
    // With MSAA, what varies across a thin triangle may be read from outside it.
    surface.color = color_factor * color.rgb * (COLORED || CUSTOM_VERTEX ? clamp(vertex_color, 0.0, 1.0) : vec3(1.0));
    surface.specular = specular_factor * specular_or_mr;
    surface.metallic = metallic_factor * specular_or_mr.b;
    surface.roughness = roughness_factor * specular_or_mr.g;
    surface.emissive = emissive_factor * emissive;
    surface.occlusion = OCCLUSION_MAP ? mix(1.0, map_occlusion, occlusion_strength) : 1.0;

    surface.coverage = MASKED ? mask_coverage(at) : BLENDED ? clamp(opacity * color.a, 0.0, 1.0) : 1.0;
    // As in `alpha_test`, a mask is read from the finest mip level.
    if (CUSTOM_SURFACE) customise(surface, opacity * (MASKED && COLOR_MAP ? textureLod(color_map, at, 0.0).a : color.a));
    return surface;
}
