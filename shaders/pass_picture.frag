// Shows a texture that a pass wrote, for the editor's frame view.
#include "display.glsl"
#include "packing.glsl"

// As `_Reading` in engine/render/pass_pictures.py.
const int AS_IT_IS = 0, LIGHT = 1, GREY = 2, DEPTH = 3, PACKED_LIGHT = 4, INTEGERS = 5;

uniform sampler2D floats;
uniform sampler2DArray layers;
uniform usampler2D integers;
uniform int reading;
uniform int layer;  // of `layers`, or -1 for `floats`
uniform vec2 source_size;
uniform int is_top_first;
uniform int taps;  // along each side of a pixel
uniform vec2 clip_depths;  // near and far; the near is 0 in an orthographic view
uniform vec2 shown_depths;  // white and dark; stored values in an orthographic view

in vec2 screen;
out vec4 pixel;

vec3 depth_shade(float stored) {
    if (stored == 1.0) return vec3(0.05, 0.08, 0.18);
    float metres = clip_depths.x / (1.0 - stored + stored * clip_depths.x / clip_depths.y);
    float away = clip_depths.x == 0.0
        ? (stored - shown_depths.x) / (shown_depths.y - shown_depths.x)
        : log(metres / shown_depths.x) / log(shown_depths.y / shown_depths.x);
    return vec3(1.0 - 0.85 * clamp(away, 0.0, 1.0));
}

vec3 shown(ivec2 texel) {
    uvec4 bits = texelFetch(integers, reading >= PACKED_LIGHT ? texel : ivec2(0), 0);
    if (reading == INTEGERS) return unpack_fractions((bits.x ^ bits.y * 31u ^ bits.z * 961u) * 2654435761u).yzw;
    vec3 value = layer < 0 ? texelFetch(floats, texel, 0).rgb : texelFetch(layers, ivec3(texel, layer), 0).rgb;
    if (reading == PACKED_LIGHT) value = unpack_light(bits.x);
    if (reading == DEPTH) return depth_shade(value.r);
    if (reading == GREY) return value.rrr;
    return reading == AS_IT_IS ? value : encode_srgb(tone_map(min(abs(value), 6e4)));
}

void main() {
    vec2 extent = abs(vec2(dFdx(screen.x), dFdy(screen.y)));
    vec3 sum = vec3(0.0);
    for (int i = 0; i < taps * taps; i++) {
        vec2 at = screen + extent * ((vec2(i % taps, i / taps) + 0.5) / float(taps) - 0.5);
        at.y = is_top_first == 1 ? 1.0 - at.y : at.y;
        sum += clamp(shown(ivec2(clamp(at * source_size, vec2(0.0), source_size - 1.0))), 0.0, 1.0);
    }
    pixel = vec4(sum / float(taps * taps), 1.0);
}
