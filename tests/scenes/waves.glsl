uniform float height;
uniform vec3 tint = vec3(1.0);

void vertex(inout Vertex v) { v.position.y += height * sin(v.position.x + time); }
void material(inout Surface s) { s.color *= tint; }
