// A mesh's vertex, and the records of the entity that it is drawn for.
#include "data.glsl"

layout(location = 0) in vec3 model_position;
layout(location = 1) in vec3 model_normal;
layout(location = 2) in vec2 model_uv;
layout(location = 3) in float model_bulge;
layout(location = 4) in uint slot;

uniform sampler2D placements;
uniform sampler2D surfaces;
uniform mat4 clip_from_world;

vec4 surface_texel(int index) {
    return texelFetch(surfaces, data_coordinate(index), 0);
}

#include <surface accessors>

mat4x3 world_from_model() {
    int first = 3 * int(slot);
    return transpose(mat3x4(
        texelFetch(placements, data_coordinate(first), 0),
        texelFetch(placements, data_coordinate(first + 1), 0),
        texelFetch(placements, data_coordinate(first + 2), 0)));
}
