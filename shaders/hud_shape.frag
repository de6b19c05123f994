// Draws a rectangle with round corners and an outline. The colours have premultiplied alpha.
uniform vec2 size;  // of the viewport, in pixels
uniform float radius;
uniform float outline_width;
uniform vec4 fill;
uniform vec4 outline;

in vec2 screen;
out vec4 pixel;

void main() {
    float corner = min(radius, 0.5 * min(size.x, size.y));
    vec2 past = abs(screen - 0.5) * size - 0.5 * size + corner;
    float outside = length(max(past, 0.0)) + min(max(past.x, past.y), 0.0) - corner;
    vec4 edge = outline * clamp(outside + outline_width + 0.5, 0.0, 1.0);
    pixel = (edge + fill * (1.0 - edge.a)) * clamp(0.5 - outside, 0.0, 1.0);
}
