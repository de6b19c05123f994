// Exponential distance fog, and the light that scatter.frag found it to scatter.
#include "upsample.glsl"
#include "see_through.glsl"

uniform vec3 fog_color;
uniform float fog_density;

// Returns a colour at view depth `depth` as it is seen through `thickness` metres of fog.
vec3 apply_fog(vec3 color, float thickness, float depth) {
    if (!FOG) return color;
    color = mix(fog_color, color, exp(-fog_density * thickness));
    // A layer of see-through surfaces is given an array of its own.
    return SCATTERING ? color + upsample(is_layered() ? 0 : FOG_LIGHT_LAYER, depth) : color;
}
