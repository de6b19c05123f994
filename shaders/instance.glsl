// A mesh's vertex, and the records of the entity that it is drawn for.
#include "data.glsl"

layout(location = 0) in float copy;  // a small mesh may be packed four to an instance
layout(location = 1) in vec3 model_position;
layout(location = 2) in vec3 model_normal;
layout(location = 3) in vec2 model_uv;
layout(location = 4) in float model_bulge;
layout(location = 5) in uvec4 slots;

uniform sampler2D placements;
uniform sampler2D surfaces;
uniform mat4 clip_from_world;

invariant gl_Position;  // the lit pass must land on the depths that were drawn before it

vec4 surface_texel(uint record, int texel) {
    return texelFetch(surfaces, data_coordinate(SURFACE_TEXELS * int(record) + texel), 0);
}

#include <surface accessors>

mat4x3 world_from_model(uint slot) {
    int first = 3 * int(slot);
    return transpose(mat3x4(
        texelFetch(placements, data_coordinate(first), 0),
        texelFetch(placements, data_coordinate(first + 1), 0),
        texelFetch(placements, data_coordinate(first + 2), 0)));
}
