// The UVs of a material's maps, and its alpha test.

in vec2 uv;
in vec2 second_uv;
in float opacity;
flat in float alpha_cutoff;
flat in ivec2 array_layers;  // a byte for each map, three to a number

// With SHARED_ARRAYS these are array textures, whose other layers are other materials' maps.
uniform MAP_SAMPLER color_map;
uniform MAP_SAMPLER specular_or_mr_map;  // Phong's specular map, or PBR's metallic-roughness one
uniform MAP_SAMPLER normal_map;
uniform MAP_SAMPLER occlusion_map;
uniform MAP_SAMPLER emissive_map;
uniform vec4 uv_transforms[UV_TRANSFORM_ROWS];  // `UvTransform.rows` for each map
uniform sampler2DArray map_array;  // only with LAYERED_MAPS, the less common ones: see engine/render/map_array.py
uniform ivec4 map_layers[LAYERED_MAP_COUNT];  // a layer, its wraps for u and v, and 1 for "nearest"

vec2 uv_for(int map) {
    if (!UV_TRANSFORMS) return uv;
    vec4 across = uv_transforms[2 * map], down = uv_transforms[2 * map + 1];
    vec3 at = vec3(across.w == 0.0 ? uv : second_uv, 1.0);
    return vec2(dot(across.xyz, at), dot(down.xyz, at));
}

// Returns where to read one of the five maps above, given the UV.
MAP_COORDINATE map_coordinate(int map, vec2 at) {
    return MAP_COORDINATE(vec3(at, (array_layers[map / 3] >> 8 * (map % 3)) & 255));
}

// Reads a map from `map_array`. Its layers share one sampler, so this does each one's own wrapping.
vec4 layered_map(int map, int entry) {
    const ivec2 REPEAT = ivec2(0), MIRROR = ivec2(2);
    ivec4 layer = map_layers[entry];
    vec2 unwrapped = uv_for(map), size = vec2(textureSize(map_array, 0).xy);
    vec2 at = mix(unwrapped, 1.0 - abs(mod(unwrapped, 2.0) - 1.0), equal(layer.yz, MIRROR));
    at = mix(clamp(at, 0.5 / size, 1.0 - 0.5 / size), at, equal(layer.yz, REPEAT));
    if (layer.w == 1) at = (floor(at * size) + 0.5) / size;
    return textureGrad(map_array, vec3(at, layer.x), dFdx(unwrapped), dFdy(unwrapped));
}

// Returns whether a blended texel hides what is behind it. It is then drawn with the opaque meshes.
bool is_solid(float alpha) {
    return BLENDED && !TRANSMISSION && alpha > 0.998;
}

// Returns 1 where alpha reaches the cutoff, else 0. It reads the finest mip level, since averaged
// alpha would make thin wires vanish with distance.
float alpha_test(vec2 at) {
    float alpha = opacity * (COLOR_MAP ? textureLod(color_map, map_coordinate(COLOR_MAP_INDEX, at), 0.0).a : 1.0);
    return BLENDED ? float(is_solid(alpha)) : step(alpha_cutoff, alpha);
}
