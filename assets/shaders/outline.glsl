// Draws a line round the mask: where it is empty, but is filled a little way off.
uniform sampler2D mask;
uniform vec3 color;
uniform float width = 0.007;  // of the picture's height

const int TAPS = 24;

vec3 effect(vec2 uv) {
    vec2 reach = width * screen_size.y / screen_size;
    float nearby = 0.0;
    for (int i = 0; i < TAPS; i++) {
        float angle = radians(360.0) * float(i) / float(TAPS);
        nearby += texture(mask, uv + reach * vec2(cos(angle), sin(angle))).r;
    }
    float line = min(nearby / 4.0, 1.0) * (1.0 - texture(mask, uv).r);
    return mix(scene_color(uv), color, line * line);
}
