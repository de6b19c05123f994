// The records of the entity that a mesh is drawn for.
#include "data.glsl"

uniform sampler2D placements;
uniform sampler2D surfaces;
uniform sampler2D joints;
uniform sampler2D morph_weights;
uniform int morph_stride;  // texels for each Morph

vec4 surface_texel(uint record, int texel) {
    return texelFetch(surfaces, data_coordinate(SURFACE_TEXELS * int(record) + texel), 0);
}
#include <surface accessors>

mat4x3 matrix_in(sampler2D matrices, int index) {
    return transpose(mat3x4(
        texelFetch(matrices, data_coordinate(3 * index), 0),
        texelFetch(matrices, data_coordinate(3 * index + 1), 0),
        texelFetch(matrices, data_coordinate(3 * index + 2), 0)));
}

float morph_weight(uint slot, int target) {
    int texel = morph_stride * int(surface_morph(slot)) + (target >> 2);
    return texelFetch(morph_weights, data_coordinate(texel), 0)[target & 3];
}

mat4x3 joints_together(float first, vec4 which, vec4 shares) {
    ivec4 at = ivec4(first + which);
    return shares.x * matrix_in(joints, at.x) + shares.y * matrix_in(joints, at.y)
         + shares.z * matrix_in(joints, at.z) + shares.w * matrix_in(joints, at.w);
}
