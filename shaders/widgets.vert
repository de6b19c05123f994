// Places Dear ImGui's vertices, which are in points.
layout(location = 0) in vec2 point;  // from the top left
layout(location = 1) in vec2 atlas_point;
layout(location = 2) in vec4 color;

uniform vec2 window_points;

out vec2 uv;
out vec4 tint;

void main() {
    uv = atlas_point;
    tint = color;
    gl_Position = vec4((2.0 * point / window_points - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
