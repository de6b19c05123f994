// Takes a step of the final gather's filter. indirect_light.frag takes the last.
#include "gather_filter.glsl"

layout(location = 0) out vec4 traced;
layout(location = 1) out vec4 predicted;

void main() {
    filter_texel(ivec2(gl_FragCoord.xy), traced, predicted);
}
