// What the air does to a colour on its way to the eye.
#include "half_size.glsl"

uniform vec3 fog_color;
uniform float fog_density;
uniform sampler2D scattered_light;

// The colour comes from `depth`, through `thickness` metres of fog.
vec3 through_fog(vec3 color, float thickness, float depth) {
    if (!FOG) return color;
    color = mix(fog_color, color, exp(-fog_density * thickness));
    return SCATTERING ? color + enlarged(scattered_light, depth) : color;
}
