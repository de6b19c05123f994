// The overlay's debug lines, with premultiplied alpha.
in vec4 line_color;
out vec4 pixel;

void main() {
    pixel = vec4(line_color.rgb * line_color.a, line_color.a);
}
