// Draws Dear ImGui's triangles for the sandbox, with premultiplied alpha.
uniform sampler2D atlas;

in vec2 uv;
in vec4 tint;
out vec4 pixel;

void main() {
    vec4 color = tint * texture(atlas, uv);
    pixel = vec4(color.rgb * color.a, color.a);
}
