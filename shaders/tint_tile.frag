// Writes what tint.frag drew into a tile of the shadow atlas, in the layout of shadow_tints.glsl.
#include "tint_packing.glsl"

uniform sampler2D first_caster_depth;
uniform sampler2D second_caster_depth;
uniform sampler2D first_absorbance;
uniform sampler2D whole_absorbance;
uniform vec2 corner;
uniform int side;  // of a quarter

void main() {
    ivec2 in_tile = ivec2(gl_FragCoord.xy - corner), quarter = in_tile / side, texel = in_tile % side;
    float first = texelFetch(first_caster_depth, texel, 0).r, second = texelFetch(second_caster_depth, texel, 0).r;
    bool wants_whole = quarter.x > 0 || second == 1.0;  // the first may be several in one plane
    vec3 absorbance = (wants_whole ? texelFetch(whole_absorbance, texel, 0) : texelFetch(first_absorbance, texel, 0)).rgb;
    gl_FragDepth = quarter.y > 0 ? pack_tint(exp(-absorbance)) : quarter.x > 0 ? second : first;
}
