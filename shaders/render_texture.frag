// Copies a finished view into both forms of its RenderTexture: see engine/render/drawn_texture.py.

// Brighter light looks much the same on a screen, and would grow without end in a camera that sees
// its own glowing target.
const float MAX_BRIGHTNESS = 16.0;

uniform sampler2D output_picture;
uniform sampler2D scene_color;

in vec2 screen;
layout(location = 0) out vec4 picture;
layout(location = 1) out vec4 light;

vec3 decode_srgb(vec3 color) {
    return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), greaterThan(color, vec3(0.04045)));
}

void main() {
    vec2 at = vec2(screen.x, 1.0 - screen.y);  // a map has its top row first
    picture = vec4(textureLod(output_picture, at, 0.0).rgb, 1.0);
    vec3 color = HDR_TARGET ? textureLod(scene_color, at, 0.0).rgb : decode_srgb(picture.rgb);
    float peak = max(max(color.r, color.g), max(color.b, MAX_BRIGHTNESS));
    light = vec4(color * (MAX_BRIGHTNESS / peak), 1.0);
}
