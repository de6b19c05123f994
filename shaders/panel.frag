// A picture of text, pixel for pixel.
uniform sampler2D panel;

in vec2 screen;
out vec4 pixel;

void main() {
    vec4 texel = texture(panel, vec2(screen.x, 1.0 - screen.y));
    pixel = vec4(texel.rgb * texel.a, texel.a);
}
