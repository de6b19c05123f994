// What lies behind everything: the sky or a colour, seen through the fog.
#include "display.glsl"
#include "fog.glsl"
#include "sky.glsl"

const float FOG_CEILING = 30.0;  // metres. Fog with no top would hide the whole sky

uniform vec3 background;

in vec2 screen;
out vec4 pixel;

void main() {
    vec3 way = sight_through(screen).step, direction = normalize(way), color = background;
    float thickness = eye_far * length(way);
    if (SKY) {
        color = sharp_sky(direction, length(dFdy(direction)));
        thickness = min(thickness, FOG_CEILING / max(direction.y, 1e-6));
    }
    pixel = vec4(written(through_fog(color, thickness, eye_far)), 1.0);
}
