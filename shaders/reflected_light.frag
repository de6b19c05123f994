// Packs a layer's reflections for the lit pass, with the surface that each texel is of.
//
// An empty texel takes a neighbour's, for the pixels that a mesh covers only in part.
#include "reflector.glsl"

uniform usampler2D reflectors;
uniform sampler2D blurred;
uniform ivec4 drawn_area;

out uvec4 pixel;

const ivec2 NEIGHBOURS[4] = ivec2[](ivec2(1, 0), ivec2(0, 1), ivec2(-1, 0), ivec2(0, -1));

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy), chosen = here;
    uvec4 packed_reflector = texelFetch(reflectors, here, 0);
    for (int i = 0; i < 4; i++) {
        ivec2 other = clamp(here + NEIGHBOURS[i], drawn_area.xy, drawn_area.xy + drawn_area.zw - 1);
        if (packed_reflector.x == 0u) packed_reflector = texelFetch(reflectors, chosen = other, 0);
    }
    vec4 light = texelFetch(blurred, chosen, 0);
    vec3 normal = unpack_reflector(packed_reflector).normal;
    pixel = packed_reflector.x == 0u ? uvec4(0u) : uvec4(pack_light(light.rgb), floatBitsToUint(light.a), packed_reflector.x, pack_direction(normal));
}
