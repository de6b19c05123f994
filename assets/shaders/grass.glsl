// Bends each blade with the wind where it stands, and lets the sun shine through it.
#include "noise.glsl"

uniform vec2 wind = vec2(0.32, 0.1);  // how far a gust carries a tip, in metres
uniform vec3 tip_color = vec3(0.78, 0.84, 0.36);

varying float ripeness;

void vertex(inout Vertex v) {
    vec3 root = v.world_from_model[3].xyz;
    float gust = 1.6 * noise(vec3(0.5 * root.xz - 3.0 * wind * time, 0.0)) - 0.3;
    gust += 0.12 * sin(4.0 * time + 40.0 * root.x);
    vec3 push = vec3(wind.x, -0.4 * length(wind) * gust, wind.y) * gust * v.uv.y * v.uv.y;
    v.position += inverse(mat3(v.world_from_model)) * push;  // from the world's axes to the mesh's
    ripeness = v.uv.y * (0.4 + 0.6 * noise(root));
}

void material(inout Surface s) {
    s.color = mix(s.color, from_srgb(tip_color), ripeness);
}

vec3 light(Surface s, Light l) {
    return s.color * l.color * (0.4 + 0.6 * abs(dot(s.normal, l.direction)));
}
