// Tone mapping, sRGB encoding and dithering.
#include "noise.glsl"

const float SHOULDER = 0.8;  // colours up to here are shown as they are
const float FADE = 0.21;  // how soon what is brighter than 1 turns white

// Returns the square root of `tone_map`, which is also what `encode_root_and_dither` starts from.
//
// It eases the brightest channel towards 1 and keeps the others in proportion, so that hues hold.
// What is far too bright to show fades to white. That fade has a gamma of 2: in linear light it
// would raise the darkest channel fastest on screen, and turn orange pink.
vec3 tone_mapped_root(vec3 color) {
    vec3 root = sqrt(max(color, 0.0));
    float peak = max(max(color.r, color.g), max(color.b, SHOULDER));
    float over = peak - SHOULDER, room = 1.0 - SHOULDER;
    float share = 1.0 / (over + room), eased = 1.0 - room * room * share;
    float white = FADE * over * (over * share);  // FADE * (peak - eased): its weight, where the colour's is 1
    return sqrt(eased / peak) / (1.0 + white) * (root + white * max(root.r, max(root.g, root.b)));
}

vec3 tone_map(vec3 color) {
    vec3 root = tone_mapped_root(color);
    return max(color.r, max(color.g, color.b)) <= SHOULDER ? color : root * root;
}

// Returns the light that `tone_map` turns into this colour.
vec3 undo_tone_map(vec3 color) {
    float eased = max(color.r, max(color.g, color.b));
    if (eased <= SHOULDER) return color;
    float room = 1.0 - SHOULDER;
    float peak = SHOULDER - room + room * room / max(1.0 - eased, 1e-6);
    vec3 faded = sqrt(max(color / eased, 0.0));
    vec3 tint = max(1.0 - (1.0 - faded) * (1.0 + FADE * (peak - eased)), 0.0);
    return peak * tint * tint;
}

vec3 encode_srgb(vec3 color) {
    vec3 curved = 1.055 * pow(max(color, 1e-9), vec3(1.0 / 2.4)) - 0.055;
    return mix(12.92 * color, curved, greaterThan(color, vec3(0.0031308)));
}

// Encodes a colour from 0 to 1, given its square root. The ratio is within 1/200 of a step of sRGB's
// curve, and a software rasteriser takes far longer over a power.
// Under one step of noise hides the bands in dark gradients, and leaves exact colours exact.
vec3 encode_root_and_dither(vec3 root) {
    vec3 color = root * root;
    vec3 above = (10.589933 * color - 0.0471443) + root * (4.351072 * color + 1.3450617);
    vec3 below = (6.0529761 * color + 1.0) + root * 9.1856565;
    vec3 encoded = mix(12.92 * color, above / below, greaterThan(color, vec3(0.0031308)));
    return encoded + (pixel_noise() - 0.5) * (0.95 / 255.0);
}

vec3 encode_and_dither(vec3 color) {
    return encode_root_and_dither(sqrt(max(color, 0.0)));
}

// Returns what the lit pass writes: the final pixel, or for an HDR target, which post.frag will
// tone map, linear light that fits a 16-bit float.
vec3 output_color(vec3 color) {
    if (HDR_TARGET) return clamp(color, 0.0, 6e4);
    return HDR ? encode_root_and_dither(tone_mapped_root(color)) : min(color, 1.0);
}
