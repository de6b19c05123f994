// Places rectangles at the far plane, as two triangles each.
layout(location = 0) in vec4 area;  // left, bottom, width and height in texels, at all six vertices

uniform vec2 target_size;

void main() {
    int vertex = gl_VertexID % 6;
    int corner = vertex < 3 ? vertex : vertex - 2;
    vec2 texel = area.xy + area.zw * vec2(corner & 1, corner >> 1);
    gl_Position = vec4(2.0 * texel / target_size - 1.0, 1.0, 1.0);
}
