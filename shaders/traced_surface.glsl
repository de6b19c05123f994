// Evaluates a traced instance's material at a point of one of its polygons.
#include "blended_hue.glsl"
#include "packing.glsl"
#include "traced_data.glsl"

struct TracedPoint {
    int instance;  // an address, like the next
    int polygon;
    uvec4 header;  // the instance's: its mesh, shape, light and opacity
    uvec4 outline;  // the polygon's far corner, and its number
    mat3x4 mesh_from_world;
    mat3x4 polygon_from_mesh;
    vec4 weights;  // of the polygon's corners
};

struct TracedSurface {
    vec3 normal;  // of the front
    vec3 albedo;
    vec3 emission;
    float density;  // with which `sample_emitter` picks the point, on a side that glows
};

// Returns the weights of the corners, for a point in a polygon's own space.
vec4 corner_weights(vec2 at, vec2 far_corner) {
    float past_diagonal = at.x + at.y - 1.0, depth = far_corner.x + far_corner.y - 1.0;
    float far_weight = depth > 0.0 ? max(past_diagonal, 0.0) / depth : 0.0;
    at -= far_weight * far_corner;
    return vec4(1.0 - at.x - at.y - far_weight, at.x, far_weight, at.y);
}

vec4 decoded_pixel(uint pixel) {
    vec4 color = vec4(ivec4(uvec4(pixel, pixel >> 8, pixel >> 16, pixel >> 24) & 255u)) / 255.0;
    vec3 c = color.rgb;  // a cubic is within 0.002 of sRGB's curve, and far quicker in software
    return vec4(c * (c * (c * 0.3053 + 0.6822) + 0.0125), color.a);
}

vec4 traced_vertex_color(TracedPoint point) {
    uvec4 corners = traced_words(point.polygon + COLOR_TEXEL);
    mat4 colors = mat4(decoded_pixel(corners.x), decoded_pixel(corners.y), decoded_pixel(corners.z), decoded_pixel(corners.w));
    return clamp(colors * point.weights, 0.0, 1.0);
}

struct MapPlace {
    int address;
    ivec2 last;  // pixel
    vec2 at;  // in pixels
    bool has_square_pixels;
};

// Returns where a point lies in the map whose record is at this texel of the instance's.
MapPlace map_place(TracedPoint point, int texel) {
    uvec4 across = traced_words(point.instance + texel), down = traced_words(point.instance + texel + 1);
    bool is_second = has_bits(down.w, 1u << 20);
    int uvs = point.polygon + UV_TEXEL + (is_second ? 2 : 0);
    vec3 uv = vec3(dot(traced_floats(uvs), point.weights), dot(traced_floats(uvs + 1), point.weights), 1.0);
    if (is_second && !has_bits(point.header.y, SECOND_UVS_SHAPE)) uv.xy = vec2(0.0);
    vec2 at = vec2(dot(uintBitsToFloat(across.xyz), uv), dot(uintBitsToFloat(down.xyz), uv));
    uvec2 wrap = uvec2(down.w >> 16, down.w >> 18) & 3u;  // repeat, clamp or mirror
    at = mix(at, fract(at), equal(wrap, uvec2(0u)));
    at = mix(at, 1.0 - abs(2.0 * fract(0.5 * at) - 1.0), equal(wrap, uvec2(2u)));
    ivec2 last = ivec2(uvec2(down.w, down.w >> 8) & 255u);
    return MapPlace(int(across.w), last, clamp(at, 0.0, 1.0) * vec2(last + 1), has_bits(down.w, 1u << 21));
}

vec4 map_pixel(MapPlace map, vec2 at) {
    ivec2 pixel = clamp(ivec2(at), ivec2(0), map.last);
    int index = pixel.y * (map.last.x + 1) + pixel.x;
    uvec4 four = traced_words(map.address + (index >> 2));
    uvec2 two = (index & 2) == 0 ? four.xy : four.zw;
    return decoded_pixel((index & 1) == 0 ? two.x : two.y);
}

// Returns a map's nearest pixel.
vec4 traced_map(TracedPoint point, int texel) {
    MapPlace map = map_place(point, texel);
    return map_pixel(map, map.at);
}

vec4 filtered_map(TracedPoint point, int texel) {
    MapPlace map = map_place(point, texel);
    vec2 low = floor(map.at - 0.5), between = map.at - 0.5 - low;
    if (map.has_square_pixels) between = step(0.5, between);
    vec4 lower = mix(map_pixel(map, low), map_pixel(map, low + vec2(1.0, 0.0)), between.x);
    return mix(lower, mix(map_pixel(map, low + vec2(0.0, 1.0)), map_pixel(map, low + 1.0), between.x), between.y);
}

vec3 traced_face_normal(TracedPoint point) {
    return normalize(mat3(point.mesh_from_world) * point.polygon_from_mesh[2].xyz);
}

// Returns the mesh's own normal. Where that is nearly the face's, the face's is the more precise.
vec3 traced_normal(TracedPoint point, vec3 face_normal) {
    uvec4 corners = traced_words(point.polygon + NORMAL_TEXEL);
    mat4x3 normals = mat4x3(unpack_direction(corners.x), unpack_direction(corners.y), unpack_direction(corners.z), unpack_direction(corners.w));
    vec3 normal = normalize(mat3(point.mesh_from_world) * (normals * point.weights));
    return corners.xy != corners.ww && dot(normal, face_normal) > 0.5 ? normal : face_normal;
}

// Returns the product of the colour map and the vertex colours.
vec4 traced_texture(TracedPoint point) {
    return traced_map(point, COLOR_MAP_TEXEL) * traced_vertex_color(point);
}

// Returns the surface's alpha, given that of `traced_texture`, and its transmission.
vec2 traced_alpha(TracedPoint point, float alpha) {
    vec2 factors = vec2(uintBitsToFloat(point.header.w), 0.0);
    if (!has_bits(point.header.y, ALPHA_TESTED_SHAPE)) return factors;
    if (has_bits(point.header.y, TINTS_SHAPE)) factors = traced_floats(point.instance + PROBABILITY_TEXEL).zw;
    float cutoff = traced_floats(point.instance + COLOR_TEXEL).w;
    return vec2(has_bits(point.header.y, BLENDED_SHAPE) ? factors.x * alpha : step(cutoff, alpha + 1e-6), factors.y);
}

// Returns the share of rays that the surface stops, given the alpha of `traced_texture`.
float traced_coverage(TracedPoint point, float alpha) {
    vec2 factors = traced_alpha(point, alpha);
    return factors.x * (1.0 - factors.y);
}

// Returns the colour that the surface gives a ray that it does not stop, as in transmittance.glsl.
vec3 traced_tint(TracedPoint point, vec4 texture_color) {
    vec2 factors = traced_alpha(point, texture_color.a);
    vec3 color = traced_floats(point.instance + COLOR_TEXEL).rgb * texture_color.rgb;
    if (factors.y == 0.0) return blended_hue(color, factors.x);
    float through = factors.x * factors.y;
    return mix(vec3(1.0), color, through / max(1.0 - factors.x + through, 1e-9));
}

TracedSurface traced_surface(TracedPoint point, vec3 texture_color) {
    // Its columns are the gradients, in the world, of the polygon's three coordinates.
    mat3 gradients = mat3(point.mesh_from_world) * mat3(point.polygon_from_mesh);
    TracedSurface surface;
    surface.normal = normalize(gradients[2]);
    vec2 far_corner = uintBitsToFloat(point.outline.xy);
    float area = 0.5 * (far_corner.x + far_corner.y) / abs(dot(cross(gradients[0], gradients[1]), surface.normal));

    uvec4 emission = traced_words(point.instance + EMISSION_TEXEL);
    vec3 color = traced_floats(point.instance + COLOR_TEXEL).rgb * texture_color;
    bool is_unlit = has_bits(point.header.y, UNLIT_SHAPE);
    surface.albedo = is_unlit ? vec3(0.0) : color;
    surface.emission = uintBitsToFloat(emission.rgb) * traced_map(point, EMISSIVE_MAP_TEXEL).rgb + color - surface.albedo;

    float probability = traced_floats(point.instance + PROBABILITY_TEXEL).x * traced_floats(int(emission.w + point.outline.z)).y;
    float sides = has_bits(point.header.y, DOUBLE_SIDED_SHAPE) ? 2.0 : 1.0;
    surface.density = emission.w == 0u ? 0.0 : probability / (sides * area);
    return surface;
}
