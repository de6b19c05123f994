// The sandbox's outline, second step: draws a line where the mask's number changes.
uniform sampler2D mask;
uniform vec2 mask_corner;  // in the picture, in pixels
uniform float thickness;  // in pixels
uniform vec3 active_color;
uniform vec3 other_color;

out vec4 pixel;

float number_at(vec2 offset) {
    ivec2 texel = ivec2(gl_FragCoord.xy - mask_corner + offset);
    return texelFetch(mask, clamp(texel, ivec2(0), textureSize(mask, 0) - 1), 0).r;
}

void main() {
    float here = number_at(vec2(0.0)), slant = 0.7 * thickness;
    vec4 straight = vec4(
        number_at(vec2(thickness, 0.0)), number_at(vec2(-thickness, 0.0)),
        number_at(vec2(0.0, thickness)), number_at(vec2(0.0, -thickness)));
    vec4 diagonal = vec4(
        number_at(vec2(slant, slant)), number_at(vec2(-slant, slant)),
        number_at(vec2(slant, -slant)), number_at(vec2(-slant, -slant)));
    // The line lies on the side of the lower number, and fades where few of the taps are over it.
    vec4 over = vec4(greaterThan(straight, vec4(here))) + vec4(greaterThan(diagonal, vec4(here)));
    float coverage = min(dot(over, vec4(0.45)), 1.0);
    bool is_active = any(equal(max(straight, diagonal), vec4(1.0)));
    pixel = vec4(is_active ? active_color : other_color, 1.0) * coverage;
}
