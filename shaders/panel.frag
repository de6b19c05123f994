// Draws a texture of the HUD or the overlay. It and the tint have premultiplied alpha.
uniform sampler2D panel;
uniform vec4 tint;

in vec2 screen;
out vec4 pixel;

void main() {
    pixel = tint * texture(panel, vec2(screen.x, 1.0 - screen.y));
}
