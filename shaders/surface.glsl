// Evaluates a material's factors and maps at a fragment.
#include "surface_hooks.glsl"
#include "eye.glsl"
#include "maps.glsl"

in vec3 world_position;
in vec3 world_normal;
in vec4 world_tangent;
in vec3 vertex_color;
in float bulge;
in float metres_per_unit;
flat in vec3 color_factor;
flat in vec3 specular_factor;
flat in vec3 emissive_factor;
flat in float shininess;
flat in float metallic_factor;
flat in float roughness_factor;
flat in float normal_scale;
flat in float occlusion_strength;
flat in vec4 volume_factors;  // transmission, ior, thickness and attenuation_distance
flat in vec3 attenuation_color;
flat in vec4 dielectric_factors;  // specular_color and specular_strength
flat in vec3 clearcoat_factors;  // clearcoat, its roughness and its normal scale
flat in vec4 sheen_factors;  // sheen and its roughness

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
    // glTF's extensions. Each has its default unless its feature is on.
    float transmission;
    float ior;
    float thickness;  // in the mesh's own units
    vec3 dielectric_f0;  // what a non-metal reflects head on, before `specular_strength`
    float specular_strength;
    float clearcoat;
    float clearcoat_roughness;
    vec3 clearcoat_normal;
    vec3 sheen;
    float sheen_roughness;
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

// Reads a Label's image, with edges that are one pixel wide however far it is enlarged. Its red is
// the cover of the letters, and its alpha that of their outline.
vec4 lettering_color(vec2 at) {
    vec2 size = vec2(textureSize(color_map, 0).xy);
    vec4 texel = texture(color_map, map_coordinate(COLOR_MAP_INDEX, at), -0.7);
    float gain = max(4.0 / max(length(dFdx(at) * size) + length(dFdy(at) * size), 1e-6), 1.0);  // its ramps are 2 texels wide
    vec2 covers = vec2(HDR ? texel.r : pow(texel.r, 2.2), (texel.a - 0.004) / 0.996);
    covers = clamp(0.5 + gain * (covers - 0.5), 0.0, 1.0);
    float white = min(covers.x / max(covers.y, 1e-3), 1.0);
    return vec4(vec3(HDR ? white * white : white), covers.y);  // as dark as the outline looks in sRGB
}

// Anisotropic filtering for a software rasteriser, whose own is several times slower than this.
vec4 anisotropic_color(vec2 at) {
    vec2 size = vec2(textureSize(color_map, 0).xy), dx = dFdx(at), dy = dFdy(at);
    float x = length(dx * size), y = length(dy * size), longer = max(max(x, y), 1.0);
    float width = max(max(min(x, y), longer / 4.0), 1.0);
    vec2 along = (x > y ? dx : dy) * (1.0 - width / longer);
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        sum += textureLod(color_map, map_coordinate(COLOR_MAP_INDEX, at + along * (float(i) / 3.0 - 0.5)), log2(width));
    }
    return sum / 4.0;
}

// A map's red is towards its right, and its green towards its top, where v is least.
vec3 mapped_normal(vec3 normal, vec2 at, vec3 texel, float scale) {
    vec3 right = world_tangent.xyz, up = cross(normal, right) * world_tangent.w;
    if (!TANGENTS) {
        vec2 dx = dFdx(at), dy = dFdy(at);
        float side = sign(dx.x * dy.y - dx.y * dy.x);
        right = unit(dFdx(world_position) * dy.y - dFdy(world_position) * dx.y) * side;
        up = unit(dFdx(world_position) * dy.x - dFdy(world_position) * dx.x) * side;
    }
    right = unit(right - normal * dot(normal, right));
    up = cross(normal, right) * sign(dot(cross(normal, right), up));
    vec3 bump = (2.0 * texel - 1.0) * vec3(scale, scale, 1.0);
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

void evaluate_extensions(inout Surface surface, float side) {
    surface.transmission = TRANSMISSION ? volume_factors.x : 0.0;
    if (TRANSMISSION_MAP) surface.transmission *= layered_map(TRANSMISSION_MAP_INDEX, TRANSMISSION_MAP_LAYER).r;
    surface.thickness = VOLUME ? volume_factors.z : 0.0;
    if (THICKNESS_MAP) surface.thickness *= layered_map(THICKNESS_MAP_INDEX, THICKNESS_MAP_LAYER).g;

    surface.ior = SPECULAR ? volume_factors.y : 1.5;
    vec4 specular = SPECULAR ? dielectric_factors : vec4(1.0);
    if (SPECULAR_COLOR_MAP) specular.rgb *= engine_from_srgb(layered_map(SPECULAR_COLOR_MAP_INDEX, SPECULAR_COLOR_MAP_LAYER).rgb);
    if (SPECULAR_STRENGTH_MAP) specular.a *= layered_map(SPECULAR_STRENGTH_MAP_INDEX, SPECULAR_STRENGTH_MAP_LAYER).a;
    float amplitude = (surface.ior - 1.0) / (surface.ior + 1.0);
    surface.dielectric_f0 = min(amplitude * amplitude * specular.rgb, 1.0);
    surface.specular_strength = specular.a;

    surface.clearcoat = CLEARCOAT ? clearcoat_factors.x : 0.0;
    if (CLEARCOAT_MAP) surface.clearcoat *= layered_map(CLEARCOAT_MAP_INDEX, CLEARCOAT_MAP_LAYER).r;
    surface.clearcoat_roughness = CLEARCOAT ? clearcoat_factors.y : 0.0;
    if (CLEARCOAT_ROUGHNESS_MAP) surface.clearcoat_roughness *= layered_map(CLEARCOAT_ROUGHNESS_MAP_INDEX, CLEARCOAT_ROUGHNESS_MAP_LAYER).g;
    surface.clearcoat_normal = surface.mesh_normal;
    if (CLEARCOAT_NORMAL_MAP) {
        vec3 texel = layered_map(CLEARCOAT_NORMAL_MAP_INDEX, CLEARCOAT_NORMAL_MAP_LAYER).rgb;
        surface.clearcoat_normal = side * mapped_normal(unit(world_normal), uv_for(CLEARCOAT_NORMAL_MAP_INDEX), texel, clearcoat_factors.z);
    }

    surface.sheen = SHEEN ? sheen_factors.rgb : vec3(0.0);
    if (SHEEN_MAP) surface.sheen *= engine_from_srgb(layered_map(SHEEN_MAP_INDEX, SHEEN_MAP_LAYER).rgb);
    surface.sheen_roughness = SHEEN ? sheen_factors.a : 0.0;
    if (SHEEN_ROUGHNESS_MAP) surface.sheen_roughness *= layered_map(SHEEN_ROUGHNESS_MAP_INDEX, SHEEN_ROUGHNESS_MAP_LAYER).a;
}

Surface evaluate_surface() {
    Surface surface;
    surface.position = world_position;
    surface.to_eye = normalize(vector_to_camera(world_position));
    float side = gl_FrontFacing ? 1.0 : -1.0;
    surface.mesh_normal = side * unit(world_normal);
    surface.normal = surface.mesh_normal;
    if (NORMAL_MAP) {
        vec2 at = uv_for(NORMAL_MAP_INDEX);
        surface.normal = side * mapped_normal(unit(world_normal), at, texture(normal_map, map_coordinate(NORMAL_MAP_INDEX, at)).rgb, normal_scale);
    }
    evaluate_extensions(surface, side);

    vec2 at = uv_for(COLOR_MAP_INDEX);
    vec4 color = !COLOR_MAP ? vec4(1.0) : LETTERING ? lettering_color(at) : SHADER_ANISOTROPY ? anisotropic_color(at) : texture(color_map, map_coordinate(COLOR_MAP_INDEX, at));
    vec3 specular_or_mr = SPECULAR_OR_MR_MAP ? texture(specular_or_mr_map, map_coordinate(SPECULAR_OR_MR_MAP_INDEX, uv_for(SPECULAR_OR_MR_MAP_INDEX))).rgb : vec3(1.0);
    vec3 emissive = EMISSIVE_MAP ? texture(emissive_map, map_coordinate(EMISSIVE_MAP_INDEX, uv_for(EMISSIVE_MAP_INDEX))).rgb : vec3(1.0);
    float map_occlusion = !OCCLUSION_MAP ? 1.0
        : LAYERED_MAPS ? layered_map(OCCLUSION_MAP_INDEX, OCCLUSION_MAP_LAYER).r
        : texture(occlusion_map, map_coordinate(OCCLUSION_MAP_INDEX, uv_for(OCCLUSION_MAP_INDEX))).r;
    // With MSAA, what varies across a thin triangle may be read from outside it.
    surface.color = color_factor * color.rgb * (COLORED || CUSTOM_VERTEX ? clamp(vertex_color, 0.0, 1.0) : vec3(1.0));
    surface.specular = specular_factor * specular_or_mr;
    surface.metallic = metallic_factor * specular_or_mr.b;
    surface.roughness = roughness_factor * specular_or_mr.g;
    surface.emissive = emissive_factor * emissive;
    surface.occlusion = OCCLUSION_MAP ? mix(1.0, map_occlusion, occlusion_strength) : 1.0;

    surface.coverage = MASKED ? mask_coverage(at) : BLENDED ? clamp(opacity * color.a, 0.0, 1.0) : 1.0;
    // As in `alpha_test`, a mask is read from the finest mip level.
    if (CUSTOM_SURFACE) customise(surface, opacity * (MASKED && COLOR_MAP ? textureLod(color_map, map_coordinate(COLOR_MAP_INDEX, at), 0.0).a : color.a));
    return surface;
}
