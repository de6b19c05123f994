// What lies behind everything, seen through the fog.
#include "display.glsl"
#include "fog.glsl"

uniform vec3 background;

in vec2 screen;
out vec4 pixel;

void main() {
    pixel = vec4(display(through_fog(background, eye_position + ray_through(screen) * eye_far)), 1.0);
}
