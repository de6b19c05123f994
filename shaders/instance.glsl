// Reads an instance's transform, material, joints and morph weights. A slot is an entity's index
// in those arrays.
#include "data.glsl"

uniform sampler2D instance_transforms;
uniform sampler2D materials;
uniform sampler2D joints;
uniform sampler2D morph_weights;
uniform int morph_stride;  // texels for each Morph

vec4 material_texel(uint record, int texel) {
    return texelFetch(materials, data_coordinate(MATERIAL_TEXELS * int(record) + texel), 0);
}
#include <material accessors>

mat4x3 fetch_matrix(sampler2D matrices, int index) {
    return transpose(mat3x4(
        texelFetch(matrices, data_coordinate(3 * index), 0),
        texelFetch(matrices, data_coordinate(3 * index + 1), 0),
        texelFetch(matrices, data_coordinate(3 * index + 2), 0)));
}

float morph_weight(uint slot, int target) {
    int texel = morph_stride * int(material_morph(slot)) + (target >> 2);
    return texelFetch(morph_weights, data_coordinate(texel), 0)[target & 3];
}

// Returns the weighted sum of four joint matrices. `first` is the index of the skeleton's first.
mat4x3 blend_joints(float first, vec4 indices, vec4 weights) {
    ivec4 at = ivec4(first + indices);
    return weights.x * fetch_matrix(joints, at.x) + weights.y * fetch_matrix(joints, at.y)
         + weights.z * fetch_matrix(joints, at.z) + weights.w * fetch_matrix(joints, at.w);
}
