// Draws the sky or the background colour behind everything, seen through the fog.
#include "display.glsl"
#include "fog.glsl"
#include "sky.glsl"

const float FOG_CEILING = 30.0;  // metres. Fog with no top would hide the whole sky

uniform vec3 background;

in vec2 screen;
out vec4 pixel;

void main() {
    vec3 ray = view_ray_through(screen).direction, direction = normalize(ray), color = background;
    float thickness = camera_far * length(ray);
    if (SKY) {
        color = sharp_sky(direction, length(dFdy(direction)));
        thickness = min(thickness, FOG_CEILING / max(direction.y, 1e-6));
    }
    pixel = vec4(output_color(apply_fog(color, thickness, camera_far)), 1.0);
}
