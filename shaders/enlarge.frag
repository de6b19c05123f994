// Enlarges the scene smoothly. Mesa has a fast path for a shader that does no more than this.
in vec2 screen;
out vec4 color;

uniform sampler2D scene;

void main() {
    color = texture(scene, screen);
}
