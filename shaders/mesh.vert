// Places a mesh's vertex, and passes its normal, tangent and material factors to surface.glsl.
#include "vertex.glsl"

out vec3 world_position;
out vec3 world_normal;
out vec4 world_tangent;
out vec3 vertex_color;
out float bulge;  // how far the flat triangles lie under the curve that their normals describe
out float metres_per_unit;  // of the mesh's own, along the normal
flat out uint drawn_slot;
flat out vec3 color_factor;
flat out vec3 specular_factor;
flat out vec3 emissive_factor;
flat out float shininess;
flat out float metallic_factor;
flat out float roughness_factor;
flat out float normal_scale;
flat out float occlusion_strength;
flat out int reflection_layer;
flat out vec4 volume_factors;  // transmission, ior, thickness and attenuation_distance
flat out vec3 attenuation_color;
flat out vec4 dielectric_factors;  // specular_color and specular_strength
flat out vec3 clearcoat_factors;  // clearcoat, its roughness and its normal scale
flat out vec4 sheen_factors;  // sheen and its roughness

vec3 unit(vec3 vector) {
    return vector * inversesqrt(max(dot(vector, vector), 1e-36));
}

void write_extension_factors(uint slot) {
    volume_factors = vec4(material_transmission(slot), material_ior(slot), material_thickness(slot), material_attenuation_distance(slot));
    attenuation_color = material_attenuation_color(slot);
    dielectric_factors = vec4(material_specular_color(slot), material_specular_strength(slot));
    clearcoat_factors = vec3(material_clearcoat(slot), material_clearcoat_roughness(slot), material_clearcoat_normal_scale(slot));
    sheen_factors = vec4(material_sheen(slot), material_sheen_roughness(slot));
}

void main() {
    drawn_slot = instance_slot;
    Vertex vertex = fetch_vertex(instance_slot);
    world_position = write_vertex_outputs(instance_slot, vertex);

    // Normals go by the inverse transpose. The cofactors point the same way, apart from a mirror's
    // sign, and unlike the inverse they exist for a mesh that is scaled flat.
    mat3 linear = mat3(vertex.world_from_model);
    vec3 sizes = abs(linear[0]) + abs(linear[1]) + abs(linear[2]);
    mat3 m = linear * (1.0 / max(sizes.x + sizes.y + sizes.z, 1e-30));
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float handedness = dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    world_normal = unit(cofactors * vertex.normal * handedness);
    world_tangent = vec4(unit(m * vertex.tangent), model_tangent.w * handedness);
    metres_per_unit = abs(dot(linear * unit(vertex.normal), world_normal));
    bulge = model_bulge * metres_per_unit;
    if (BILLBOARD) bulge = length(linear * (UPRIGHT ? vec3(vertex.position.x, 0.0, 0.0) : vertex.position));  // see `clear_of_billboard`

    vertex_color = engine_from_srgb(vertex.color.rgb);
    color_factor = material_color(instance_slot);
    specular_factor = material_specular(instance_slot);
    emissive_factor = material_emissive(instance_slot);
    shininess = material_shininess(instance_slot);
    metallic_factor = material_metallic(instance_slot);
    roughness_factor = material_roughness(instance_slot);
    normal_scale = material_normal_scale(instance_slot);
    occlusion_strength = material_occlusion_strength(instance_slot);
    reflection_layer = int(material_reflection_layer(instance_slot));
    write_extension_factors(instance_slot);
}
