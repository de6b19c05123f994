// Morphs, skins and places a mesh's vertex. engine/core/shader_layout.py gives the locations.
#include "material_interface.glsl"
#include <hooks: void vertex(inout Vertex v)>
#include "instance.glsl"
#include "billboard.glsl"

layout(location = SLOT_LOCATION) in uint instance_slot;
layout(location = POSITION_LOCATION) in vec3 model_position;
layout(location = NORMAL_LOCATION) in vec3 model_normal;
layout(location = UV_LOCATION) in vec2 model_uv;
layout(location = BULGE_LOCATION) in float model_bulge;
layout(location = SECOND_UV_LOCATION) in vec2 model_second_uv;
layout(location = TANGENT_LOCATION) in vec4 model_tangent;
layout(location = COLOR_LOCATION) in vec4 model_color;
layout(location = JOINTS_LOCATION) in vec4 model_joints;
layout(location = JOINT_WEIGHTS_LOCATION) in vec4 model_weights;
layout(location = MORE_JOINTS_LOCATION) in vec4 more_joints;
layout(location = MORE_JOINT_WEIGHTS_LOCATION) in vec4 more_weights;
layout(location = OTHER_UV_LOCATION) in vec2 other_end_uv;  // of a line
layout(location = OTHER_COLOR_LOCATION) in vec4 other_end_color;

uniform mat4 clip_from_world;
uniform sampler2D morph_targets;
uniform int target_count;
uniform int target_parts;  // 1 for positions, 2 with normals, and 3 with tangents too
uniform sampler2D line_ends;  // see engine/render/lines.py
uniform bool has_small_maps;  // see engine/extract/merging/small_maps.py
uniform vec2 screen_size;
uniform vec3 world_origin;  // what all other positions are relative to

const float LINE_WIDTH = 3.0;  // pixels

invariant gl_Position;  // the lit pass must land on the depths that were drawn before it
out vec2 uv;
out vec2 second_uv;
out float opacity;
flat out float alpha_cutoff;
flat out ivec2 array_layers;

struct Vertex {
    vec3 position;
    vec3 normal;
    vec3 tangent;
    vec2 uv;
    vec4 color;
    mat4x3 world_from_model;
};

struct Skin {
    vec4 joints;
    vec4 weights;
    vec4 more_joints;
    vec4 more_weights;
};

Vertex other_end;  // of a line

vec3 morph_delta(int index, int target, int part) {
    int texel = (index * target_count + target) * target_parts + part;
    return part < target_parts ? texelFetch(morph_targets, data_coordinate(texel), 0).xyz : vec3(0.0);
}

// Applies the morph targets, and blends the joints. `index` is the vertex's number in its mesh.
Vertex deformed(uint slot, int index, vec3 position, Skin skin) {
    Vertex vertex = Vertex(position, model_normal, model_tangent.xyz, model_uv, model_color, fetch_matrix(instance_transforms, int(slot)));
    if (MORPHED) for (int target = 0; target < target_count; target++) {
        float weight = material_morph(slot) == 0.0 ? 0.0 : morph_weight(slot, target);
        if (weight == 0.0) continue;
        vertex.position += weight * morph_delta(index, target, 0);
        vertex.normal += weight * morph_delta(index, target, 1);
        vertex.tangent += weight * morph_delta(index, target, 2);
    }
    if (BILLBOARD) vertex.world_from_model = facing_view(vertex.world_from_model, clip_from_world);
    float first = material_first_joint(slot);
    if (SKINNED && first >= 0.0) {
        vertex.world_from_model = blend_joints(first, skin.joints, skin.weights);
        if (EIGHT_JOINTS) vertex.world_from_model += blend_joints(first, skin.more_joints, skin.more_weights);
    }
    return vertex;
}

vec4 line_end_texel(int end, int texel) {
    int texels = EIGHT_JOINTS ? 5 : SKINNED ? 3 : 1;
    return texel < texels ? texelFetch(line_ends, data_coordinate(texels * end + texel), 0) : vec4(0.0);
}

Vertex line_end(uint slot, int end) {
    vec4 place = line_end_texel(end, 0);
    Skin skin = Skin(line_end_texel(end, 1), line_end_texel(end, 2), line_end_texel(end, 3), line_end_texel(end, 4));
    return deformed(slot, int(place.w), place.xyz, skin);
}

// Returns a vertex as the `vertex` function of its material's shader leaves it.
Vertex customised(Vertex vertex) {
    if (!CUSTOM_VERTEX) return vertex;
    mat4 world_from_model = mat4(vertex.world_from_model);
    world_from_model[3].xyz += world_origin;
    vec4 color = COLORED ? vertex.color : vec4(1.0);
    engine_Vertex v = engine_Vertex(vertex.position, vertex.normal, vertex.uv, color, world_from_model);
    hook_vertex(v);
    return Vertex(v.position, v.normal, vertex.tangent, v.uv, v.color, vertex.world_from_model);
}

Vertex fetch_vertex(uint slot) {
    if (!LINES) return customised(deformed(slot, gl_VertexID, model_position, Skin(model_joints, model_weights, more_joints, more_weights)));
    // The other end goes first, so that a shader's varyings are left with this end's values.
    other_end = line_end(slot, (gl_VertexID >> 1) ^ 1);
    other_end.uv = other_end_uv;
    other_end.color = other_end_color;
    other_end = customised(other_end);
    return customised(line_end(slot, gl_VertexID >> 1));
}

// Moves an end of a line to its corner of the line's quad. An end behind the near plane is first
// brought forward to it, or the quad would twist. Returns what share of the line that cut off.
float widen_line(inout vec3 position) {
    int end = gl_VertexID >> 1;
    vec3 other_position = other_end.world_from_model * vec4(other_end.position, 1.0);
    vec4 here = gl_Position, there = clip_from_world * vec4(other_position, 1.0);
    float ahead = here.z + here.w, other_ahead = there.z + there.w;
    float cut = ahead < 0.0 && other_ahead > 0.0 ? ahead / (ahead - other_ahead) : 0.0;
    position = mix(position, other_position, cut);
    gl_Position = mix(here, there, cut);

    vec2 along = (there.xy * here.w - here.xy * there.w) * screen_size;  // whatever the signs of w
    if (along == vec2(0.0)) return cut;
    along = normalize(along / max(abs(along.x), abs(along.y)));
    float side = ((gl_VertexID ^ end) & 1) == 1 ? 1.0 : -1.0;  // `along` is reversed at the second end
    gl_Position.xy += side * vec2(-along.y, along.x) * LINE_WIDTH / screen_size * gl_Position.w;
    return cut;
}

// Writes gl_Position and the outputs that every pass needs. Returns the position in the world.
vec3 write_vertex_outputs(uint slot, inout Vertex vertex) {
    vec3 position = vertex.world_from_model * vec4(vertex.position, 1.0);
    gl_Position = clip_from_world * vec4(position, 1.0);
    if (LINES) {
        float cut = widen_line(position);
        vertex.uv = mix(vertex.uv, other_end.uv, cut);
        vertex.color = mix(vertex.color, other_end.color, cut);
    }
    uv = vertex.uv * material_uv_scale(slot);
    second_uv = model_second_uv;
    opacity = material_opacity(slot) * (COLORED || CUSTOM_VERTEX ? vertex.color.a : 1.0);
    alpha_cutoff = material_alpha_cutoff(slot);
    ivec3 layers = SHARED_ARRAYS ? ivec3(material_array_layers(slot)) : ivec3(0);
    array_layers = SHARED_ARRAYS && has_small_maps ? ivec2(0x010101 * layers.z) : layers.xy;
    return position;
}
