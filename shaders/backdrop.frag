// Copies the scene for a layer of glass to refract. Alpha is a weight, and multiplies the colour.
// It is 0 for what is in front of the glass, which must not show through it.
#include "see_through.glsl"

uniform sampler2D scene_color;
uniform sampler2D scene_depth;
uniform float nearest_glass;  // a view depth, for the pixels that the layer does not cover

out vec4 pixel;

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    float layer = slab_at(here).y, glass = layer > 0.0 && layer < NO_SURFACE ? layer : nearest_glass;
    bool is_in_front = linear_depth(texelFetch(scene_depth, here, 0).r) < 0.999 * glass;
    pixel = is_in_front ? vec4(0.0) : vec4(texelFetch(scene_color, here, 0).rgb, 1.0);
}
