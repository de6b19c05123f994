// Copies the scene for a layer of glass to refract. Alpha is a weight, and multiplies the colour.
// It is 0 for what is in front of the glass, which must not show through it.
#include "see_through.glsl"

uniform sampler2D scene_color;
uniform sampler2D scene_depth;
uniform float nearest_glass;  // a view depth, for the pixels that the layer does not cover

out vec4 pixel;

bool is_in_front(ivec2 texel, float glass) {
    texel = clamp(texel, ivec2(0), textureSize(scene_depth, 0) - 1);
    return linear_depth(texelFetch(scene_depth, texel, 0).r) < 0.999 * glass;
}

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    float layer = slab_at(here).y, glass = layer > 0.0 && layer < NO_SURFACE ? layer : nearest_glass;
    // With MSAA, a pixel beside it has some of its colour. That pixel must not spread either.
    bool is_beside = is_in_front(here + ivec2(1, 0), glass) || is_in_front(here + ivec2(0, 1), glass)
                  || is_in_front(here - ivec2(1, 0), glass) || is_in_front(here - ivec2(0, 1), glass);
    float weight = is_in_front(here, glass) ? 0.0 : is_beside ? 0.03 : 1.0;
    pixel = weight * vec4(texelFetch(scene_color, here, 0).rgb, 1.0);
}
