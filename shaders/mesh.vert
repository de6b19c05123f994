#include "instance.glsl"

out vec3 world_position;
out vec3 world_normal;
out vec2 uv;
out float bulge;
flat out vec3 material_color;
flat out vec3 material_specular;
flat out vec3 material_emissive;
flat out float shininess;
flat out float metallic;
flat out float roughness;
flat out float alpha_cutoff;

// Normals go by the inverse transpose. The cofactors point the same way, apart from a mirror's
// sign, and unlike the inverse they exist for a mesh that is scaled flat.
vec3 transform_normal(mat3 linear, vec3 normal) {
    vec3 sizes = abs(linear[0]) + abs(linear[1]) + abs(linear[2]);
    mat3 m = linear / (sizes.x + sizes.y + sizes.z);
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    vec3 turned = cofactors * normal * (dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0);
    return turned * inversesqrt(max(dot(turned, turned), 1e-36));
}

void main() {
    uint slot = slots[int(copy)];
    mat4x3 placement = world_from_model(slot);
    world_position = placement * vec4(model_position, 1.0);
    world_normal = transform_normal(mat3(placement), model_normal);
    bulge = model_bulge * abs(dot(mat3(placement) * normalize(model_normal), world_normal));
    gl_Position = clip_from_world * vec4(world_position, 1.0);

    uv = model_uv * surface_uv_scale(slot);
    material_color = surface_color(slot);
    material_specular = surface_specular(slot);
    material_emissive = surface_emissive(slot);
    shininess = surface_shininess(slot);
    metallic = surface_metallic(slot);
    roughness = surface_roughness(slot);
    alpha_cutoff = surface_alpha_cutoff(slot);
}
