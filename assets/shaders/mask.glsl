// Marks the pixels that a mesh covers.
out vec4 pixel;

void main() {
    pixel = vec4(1.0);
}
