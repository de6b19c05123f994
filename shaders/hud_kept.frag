// Draws a part of the HUD that was kept in a texture, pixel for pixel.
uniform sampler2D kept;

in vec2 screen;
out vec4 pixel;

void main() {
    pixel = texelFetch(kept, ivec2(screen * vec2(textureSize(kept, 0))), 0);
}
