// A mesh's vertex, morphed, and the matrix that places it. engine/layout.py gives the locations.
#include "instance.glsl"

layout(location = COPY_LOCATION) in float copy;  // a small mesh may be packed four to an instance
layout(location = SLOTS_LOCATION) in uvec4 slots;
layout(location = POSITION_LOCATION) in vec3 model_position;
layout(location = NORMAL_LOCATION) in vec3 model_normal;
layout(location = UV_LOCATION) in vec2 model_uv;
layout(location = BULGE_LOCATION) in float model_bulge;
layout(location = SECOND_UV_LOCATION) in vec2 model_second_uv;
layout(location = TANGENT_LOCATION) in vec4 model_tangent;
layout(location = COLOR_LOCATION) in vec4 model_color;
layout(location = JOINTS_LOCATION) in vec4 model_joints;
layout(location = SHARES_LOCATION) in vec4 model_shares;
layout(location = MORE_JOINTS_LOCATION) in vec4 more_joints;
layout(location = MORE_SHARES_LOCATION) in vec4 more_shares;

uniform mat4 clip_from_world;
uniform sampler2D morph_targets;
uniform int target_count;
uniform int target_parts;  // it moves the position, the normal too, or the tangent as well

invariant gl_Position;  // the lit pass must land on the depths that were drawn before it
out vec2 uv;
out vec2 second_uv;
out float opacity;
flat out float alpha_cutoff;

struct Vertex {
    vec3 position;
    vec3 normal;
    vec3 tangent;
    mat4x3 world_from_model;
};

vec3 target_change(int target, int part) {
    int texel = (gl_VertexID * target_count + target) * target_parts + part;
    return part < target_parts ? texelFetch(morph_targets, data_coordinate(texel), 0).xyz : vec3(0.0);
}

Vertex vertex_of(uint slot) {
    Vertex vertex = Vertex(model_position, model_normal, model_tangent.xyz, matrix_in(placements, int(slot)));
    if (MORPHED) for (int target = 0; target < target_count; target++) {
        float weight = surface_morph(slot) == 0.0 ? 0.0 : morph_weight(slot, target);
        if (weight == 0.0) continue;
        vertex.position += weight * target_change(target, 0);
        vertex.normal += weight * target_change(target, 1);
        vertex.tangent += weight * target_change(target, 2);
    }
    float first = surface_first_joint(slot);
    if (SKINNED && first >= 0.0) {
        vertex.world_from_model = joints_together(first, model_joints, model_shares);
        if (EIGHT_JOINTS) vertex.world_from_model += joints_together(first, more_joints, more_shares);
    }
    return vertex;
}

// What every pass needs. Returns the position in the world.
vec3 pass_on(uint slot, Vertex vertex) {
    vec3 position = vertex.world_from_model * vec4(vertex.position, 1.0);
    gl_Position = clip_from_world * vec4(position, 1.0);
    uv = model_uv * surface_uv_scale(slot);
    second_uv = model_second_uv;
    opacity = surface_opacity(slot) * (COLORED ? model_color.a : 1.0);
    alpha_cutoff = surface_alpha_cutoff(slot);
    return position;
}
