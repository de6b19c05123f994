// Where a material's maps are read, and how solid it is there.

in vec2 uv;
in vec2 second_uv;
in float opacity;
flat in float alpha_cutoff;

uniform sampler2D color_map;
uniform vec4 map_placings[PLACING_ROWS];  // `Placing.rows` for each map

vec2 uv_for(int map) {
    if (!PLACED_MAPS) return uv;
    vec4 across = map_placings[2 * map], down = map_placings[2 * map + 1];
    vec3 at = vec3(across.w == 0.0 ? uv : second_uv, 1.0);
    return vec2(dot(across.xyz, at), dot(down.xyz, at));
}

// From the finest level: averaged alpha would make thin wires vanish with distance.
float solid_at(vec2 at) {
    return step(alpha_cutoff, opacity * (COLOR_MAP ? textureLod(color_map, at, 0.0).a : 1.0));
}
