// A floor of glowing tiles that shows only near a lantern. Give its Material an opacity of 0, or
// reflections, which do not run this shader, show all of it.
#include "noise.glsl"

uniform vec3 lantern;  // its place in the world
uniform float reach = 0.0;  // in metres
uniform vec3 glow_color = vec3(1.0, 0.72, 0.36);

void material(inout Surface s) {
    vec2 grid = s.position.xz / 0.75, tile = floor(grid), inside = abs(grid - tile - 0.5);
    float lot = hash(vec3(tile, 0.0));
    float shown = clamp(0.5 * (reach - distance(0.75 * (tile + 0.5), lantern.xz) - 1.5 * lot), 0.0, 1.0);
    float edge = max(inside.x, inside.y) - 0.46 * shown;  // each tile grows from its middle
    if (edge >= 0.0) discard;
    float pulse = 0.7 + 0.3 * sin(2.0 * time + 6.3 * lot);
    s.color = vec3(0.0);
    float rim = smoothstep(-0.07, 0.0, edge);
    s.alpha = 0.25 + 0.3 * lot + 0.45 * rim;
    s.emissive = from_srgb(glow_color) * pulse * (0.5 + 2.5 * rim * rim);
}
