// Draws the slices of beam_slices.glsl.
#include "beam_slices.glsl"
#include "scattering.glsl"

out vec4 pixel;

void main() {
    vec2 at = gl_FragCoord.xy / SLICE_TEXELS, depths = beam_depths();
    float slice = floor(at.x) + 4.0 * floor(at.y);
    pixel = scattered_before(fract(at), depths.x * exp2(depths.y * slice / LAST_SLICE));
}
