// Weathered stone, laid by its place in the world, so a block of any size needs no UVs.
#include "noise.glsl"

uniform vec3 moss_color = vec3(0.27, 0.38, 0.16);

void material(inout Surface s) {
    vec3 facing = abs(s.normal), at = s.position;
    bool is_floor = facing.y > 0.8, runs_north = !is_floor && facing.x > facing.z;
    vec3 along = runs_north ? vec3(0, 0, 1) : vec3(1, 0, 0);
    vec3 across = is_floor ? vec3(0, 0, 1) : vec3(0, 1, 0);
    vec2 size = is_floor ? vec2(0.95, 0.6) : vec2(0.7, 0.34);

    float grain = noise(9.0 * at), damp = noise(0.8 * at);
    vec2 grid = (vec2(dot(at, along), dot(at, across)) + 0.03 * grain) / size;
    float blur = 0.02 + 0.5 * length(fwidth(at));  // distant joints would sparkle
    grid.x += hash(vec3(floor(grid.y)));
    vec2 inside = fract(grid) - 0.5;
    vec2 edge = 1.0 - smoothstep(0.0, 2.0 * blur, (0.5 - abs(inside)) * size);
    edge *= 0.02 / blur;
    float joint = max(edge.x, edge.y), lot = hash(vec3(floor(grid), 1.0));

    s.color *= mix(vec3(0.62, 0.68, 0.74), vec3(1.1, 1.0, 0.88), lot) * (0.85 + 0.25 * grain);
    float moss = smoothstep(0.72, 1.0, 0.75 * damp + 0.25 * grain + 0.4 * joint);
    s.color = mix(s.color, from_srgb(moss_color), 0.8 * moss) * (1.0 - 0.6 * joint);
    s.color *= mix(0.3, 1.0, smoothstep(-0.6, -0.1, at.y + 0.2 * damp - 0.1));  // the tide's mark
    vec2 tilt = 0.6 * edge * sign(inside) + 0.12 * (vec2(lot, grain) - 0.5);
    s.normal += tilt.x * along + tilt.y * across;
}
