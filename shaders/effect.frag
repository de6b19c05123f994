// Runs a game's `effect` function for each pixel. docs/passes.md lists what it may use.

uniform float time;
uniform vec2 view_size;
#define engine_time time
#define engine_screen_size view_size
vec3 engine_scene_color(vec2 uv);
float engine_scene_depth(vec2 uv);

#include <hooks: vec3 effect(vec2 uv)>

#include "display.glsl"
#include "eye.glsl"

uniform sampler2D scene_color;
uniform sampler2D scene_depth;
uniform vec3 background;
uniform bool replaces_scene;

in vec2 screen;
out vec4 pixel;

vec3 engine_scene_color(vec2 uv) {
    return textureLod(scene_color, uv, 0.0).rgb;
}

float engine_scene_depth(vec2 uv) {
    float stored = textureLod(scene_depth, uv, 0.0).r;
    return stored < 1.0 ? linear_depth(stored) : camera_far;
}

void main() {
    pixel = vec4(hook_effect(screen), 1.0);
    if (!replaces_scene) return;
    // Bloom would spread one NaN or infinity over the whole picture.
    pixel.rgb = clamp(mix(pixel.rgb, vec3(0.0), isnan(pixel.rgb)), 0.0, 6e4);
    // Under an alpha of a quarter, post.frag shows the background colour with no tone mapping. That
    // fades out as the effect takes a pixel away from that colour.
    vec3 change = abs(pixel.rgb - background) * 0.25 / (1.0 - SHOULDER);
    float kept = textureLod(scene_color, screen, 0.0).a;
    pixel.a = min(max(max(change.r, change.g), max(change.b, kept)), 1.0);
}
