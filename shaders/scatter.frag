// The light that fog scatters in front of the opaque surfaces, at half size.
#include "scattering.glsl"

uniform sampler2D prepass_depth;

in vec2 screen;
out vec4 pixel;

void main() {
    pixel = scattered_before(screen, linear_depth(texelFetch(prepass_depth, ivec2(gl_FragCoord.xy), 0).r));
}
