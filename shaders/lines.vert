// Places the ends of the overlay's debug lines.
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 color;

uniform mat4 clip_from_world;

out vec4 line_color;

void main() {
    line_color = color;
    gl_Position = clip_from_world * vec4(position, 1.0);
}
