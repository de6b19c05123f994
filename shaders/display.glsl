// Tone mapping, sRGB encoding and dithering.
#include "noise.glsl"

const float SHOULDER = 0.8;  // colours up to here are shown as they are
const float GAMMA = 2.2;

// Eases the brightest channel towards 1 and keeps the others in proportion, so that hues hold.
// What is far too bright to show fades to white. That fade is in gamma space: in linear light it
// would raise the darkest channel fastest on screen, and turn orange pink.
vec3 tone_map(vec3 color) {
    float peak = max(color.r, max(color.g, color.b));
    if (peak <= SHOULDER) return color;
    float room = 1.0 - SHOULDER;
    float eased = 1.0 - room * room / (peak - SHOULDER + room);
    float saturation = 1.0 / (1.0 + 0.25 * (peak - eased));
    vec3 tint = pow(max(color / peak, 1e-12), vec3(1.0 / GAMMA));
    return eased * pow(mix(vec3(1.0), tint, saturation), vec3(GAMMA));
}

// Returns the light that `tone_map` turns into this colour.
vec3 undo_tone_map(vec3 color) {
    float eased = max(color.r, max(color.g, color.b));
    if (eased <= SHOULDER) return color;
    float room = 1.0 - SHOULDER;
    float peak = SHOULDER - room + room * room / max(1.0 - eased, 1e-6);
    vec3 faded = pow(max(color / eased, 1e-12), vec3(1.0 / GAMMA));
    vec3 tint = 1.0 - (1.0 - faded) * (1.0 + 0.25 * (peak - eased));
    return peak * pow(max(tint, 1e-12), vec3(GAMMA));
}

vec3 encode_srgb(vec3 color) {
    vec3 curved = 1.055 * pow(max(color, 1e-9), vec3(1.0 / 2.4)) - 0.055;
    return mix(12.92 * color, curved, greaterThan(color, vec3(0.0031308)));
}

// Under one step of noise hides the bands in dark gradients, and leaves exact colours exact.
vec3 encode_and_dither(vec3 color) {
    return encode_srgb(color) + (pixel_noise() - 0.5) * (0.95 / 255.0);
}

// Returns what the lit pass writes: the final pixel, or for an HDR target, which post.frag will
// tone map, linear light that fits a 16-bit float.
vec3 output_color(vec3 color) {
    if (HDR_TARGET) return clamp(color, 0.0, 6e4);
    return HDR ? encode_and_dither(tone_map(color)) : min(color, 1.0);
}
