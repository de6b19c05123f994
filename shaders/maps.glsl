// The UVs of a material's maps, and its alpha test.

in vec2 uv;
in vec2 second_uv;
in float opacity;
flat in float alpha_cutoff;

uniform sampler2D color_map;
uniform vec4 uv_transforms[UV_TRANSFORM_ROWS];  // `UvTransform.rows` for each map

vec2 uv_for(int map) {
    if (!UV_TRANSFORMS) return uv;
    vec4 across = uv_transforms[2 * map], down = uv_transforms[2 * map + 1];
    vec3 at = vec3(across.w == 0.0 ? uv : second_uv, 1.0);
    return vec2(dot(across.xyz, at), dot(down.xyz, at));
}

// Returns 1 where alpha reaches the cutoff, else 0. It reads the finest mip level, since averaged
// alpha would make thin wires vanish with distance.
float alpha_test(vec2 at) {
    return step(alpha_cutoff, opacity * (COLOR_MAP ? textureLod(color_map, at, 0.0).a : 1.0));
}
