// Traces rays among the shadow casters, and samples those that glow. `TracedTextures` gives the uniforms.
//
// Positions are relative to the frame's origin, and directions have a length of 1. A ray passes a
// see-through surface that stops no more than `random` of rays, which is from 0 to under 1. `light`
// is a light's slot: the ray then passes the meshes that cast no shadow from it.
#include "traced_surface.glsl"
#include "traversal.glsl"

uniform int traced_emitters;
uniform int traced_emitter_count;

const int MOST_HOLES = 16;  // after this many, a ray passes every cut-out
const float UNDER_ONE = 0.99999994;

vec3 ray_tint = vec3(1.0);  // of what the last ray passed. A Hit's albedo and emission have it in them

struct Hit {
    float distance;
    vec3 normal;  // the polygon's, on the side that faces the ray
    bool is_back;  // the ray began inside a closed, single-sided mesh
    vec3 albedo;
    vec3 emission;
    float emitter_density;  // per square metre, with which `sample_emitter` picks this point and side
};

struct Emitter {
    vec3 position;
    vec3 normal;  // of the side that was picked
    vec3 emission;
    float density;  // per square metre; 0 if nothing glows
};

// Returns the address of the face by which a ray enters a box, or leaves it if it began inside.
// The faces go +x, -x, +y, -y, +z, -z.
int box_face(uvec4 header, vec3 origin, vec3 direction, bool is_leaving) {
    vec3 ahead = mix(-origin, origin, lessThan(direction, vec3(0.0)));
    vec3 order = (is_leaving ? -ahead - 1.0 : ahead - 1.0) / max(abs(direction), 1e-20);
    ivec3 faces = ivec3(0, 2, 4) + ivec3(lessThan(is_leaving ? direction : -direction, vec3(0.0)));
    order = mix(order, vec3(-1e30), lessThan(abs(direction), vec3(1e-20)));
    int face = order.x > max(order.y, order.z) ? faces.x : order.y > order.z ? faces.y : faces.z;
    return int(header.x + 8u * (header.y & NODE_COUNT_BITS)) + (has_bits(header.y, FLAT_SHAPE) ? 0 : face * POLYGON_TEXELS);
}

TracedPoint crossed_point(Crossing crossing, vec3 origin, vec3 direction) {
    TracedPoint point;
    point.instance = crossing.instance;
    point.header = traced_words(point.instance + HEADER_TEXEL);
    point.mesh_from_world = traced_matrix(point.instance);
    vec3 from = vec4(origin, 1.0) * point.mesh_from_world, towards = vec4(direction, 0.0) * point.mesh_from_world;
    point.polygon = crossing.polygon > 0 ? crossing.polygon : box_face(point.header, from, towards, crossing.polygon == LEAVES_BOX);
    point.outline = traced_words(point.polygon + HEADER_TEXEL);
    point.polygon_from_mesh = traced_matrix(point.polygon);
    vec2 at = (vec4(from + crossing.distance * towards, 1.0) * point.polygon_from_mesh).xy;
    point.weights = corner_weights(at, uintBitsToFloat(point.outline.xy));
    return point;
}

// Finds the first surface that stops a ray. The alpha tests are here, outside the walk's loops.
Crossing first_stop(vec3 origin, vec3 direction, float reach, float random, int light, bool any_will_do, out TracedPoint point, out vec4 texture_color) {
    Crossing crossing = Crossing(reach, 0, 0, false);
    point = TracedPoint(0, 0, uvec4(0u), uvec4(0u), mat3x4(0.0), mat3x4(0.0), vec4(0.0));
    texture_color = vec4(0.0);
    float passed = 0.0;
    int holes = 0, last_wall = 0;
    ray_tint = vec3(1.0);
    while (passed < reach) {
        crossing = nearest_crossing(origin, direction, reach, random, light, holes < MOST_HOLES ? passed : reach, any_will_do);
        bool is_hole = crossing.instance != 0 && !crossing.is_certain;
        if (any_will_do ? is_hole : crossing.instance != 0) {
            point = crossed_point(crossing, origin, direction);
            texture_color = traced_texture(point);
            is_hole = is_hole && traced_coverage(point, texture_color.a) <= random;
        }
        if (!is_hole) break;
        if (TINTED_SHADOWS && has_bits(point.header.y, TINTS_SHAPE)) {
            // A single-sided solid tints a ray on its way in, and not again on its way out.
            bool is_one_wall = (point.header.y & (SOLID_SHAPE | DOUBLE_SIDED_SHAPE)) == SOLID_SHAPE;
            if (point.instance != last_wall) ray_tint *= traced_tint(point, texture_color);
            last_wall = is_one_wall ? point.instance : 0;
        }
        holes++;
        passed = crossing.distance;
    }
    return crossing;
}

// Returns whether a ray hits anything within `reach`. If not, `hit` is black and at `reach`.
bool trace(vec3 origin, vec3 direction, float reach, float random, int light, out Hit hit) {
    TracedPoint point;
    vec4 texture_color;
    Crossing crossing = first_stop(origin, direction, reach, min(random, UNDER_ONE), light, false, point, texture_color);
    hit = Hit(reach, -direction, false, vec3(0.0), vec3(0.0), 0.0);
    if (crossing.instance == 0) return false;
    TracedSurface surface = traced_surface(point, texture_color.rgb);
    bool is_behind = dot(surface.normal, direction) > 0.0;
    bool is_drawn = !is_behind || has_bits(point.header.y, DOUBLE_SIDED_SHAPE);
    hit = Hit(
        crossing.distance, is_behind ? -surface.normal : surface.normal, !is_drawn && has_bits(point.header.y, SOLID_SHAPE),
        ray_tint * surface.albedo, is_drawn ? ray_tint * surface.emission : vec3(0.0), is_drawn ? surface.density : 0.0);
    return true;
}

bool trace(vec3 origin, vec3 direction, float reach, float random, out Hit hit) {
    return trace(origin, direction, reach, random, NO_LIGHT, hit);
}

bool is_blocked(vec3 origin, vec3 direction, float reach, float random, int light) {
    TracedPoint point;
    vec4 texture_color;
    return first_stop(origin, direction, reach, min(random, UNDER_ONE), light, true, point, texture_color).instance != 0;
}

bool is_blocked(vec3 origin, vec3 direction, float reach, float random) {
    return is_blocked(origin, direction, reach, random, NO_LIGHT);
}

// Returns the address that `random` picks from a table, and stretches what is left of it to 0 to 1.
int pick_from(int table, int count, inout float random) {
    while (count > 1) {
        int half_count = count >> 1;
        bool is_above = random >= traced_floats(table + half_count).x;
        table += is_above ? half_count : 0;
        count = is_above ? count - half_count : half_count;
        if (count == 1) break;
    }
    uvec4 choice = traced_words(table);
    random = clamp((random - uintBitsToFloat(choice.x)) / max(uintBitsToFloat(choice.y), 1e-20), 0.0, UNDER_ONE);
    return int(choice.z);
}

// Returns the point that a matrix of `traced_matrix` takes to `own`.
vec3 untransformed(mat3x4 matrix, vec3 own) {
    return (own - vec3(matrix[0].w, matrix[1].w, matrix[2].w)) * inverse(mat3(matrix));
}

// Picks a point on a glowing mesh. `random.x` picks the polygon and the side, and `yz` the point.
Emitter sample_emitter(vec3 random) {
    if (traced_emitter_count == 0) return Emitter(vec3(0.0), vec3(0.0, 1.0, 0.0), vec3(0.0), 0.0);
    random = min(random, UNDER_ONE);
    TracedPoint point;
    point.instance = pick_from(traced_emitters, traced_emitter_count, random.x);
    point.header = traced_words(point.instance + HEADER_TEXEL);
    int polygons = int(traced_words(point.instance + PROBABILITY_TEXEL).y);
    point.polygon = int(point.header.x) + pick_from(int(traced_words(point.instance + EMISSION_TEXEL).w), polygons, random.x);
    point.outline = traced_words(point.polygon + HEADER_TEXEL);
    point.mesh_from_world = traced_matrix(point.instance);
    point.polygon_from_mesh = traced_matrix(point.polygon);

    // `y` sweeps from the first corner to the diagonal, and on to the far corner.
    vec2 far_corner = uintBitsToFloat(point.outline.xy), diagonal = vec2(1.0 - random.z, random.z);
    float area = far_corner.x + far_corner.y, swept = random.y * area;
    vec2 at = swept <= 1.0 ? diagonal * sqrt(swept) : mix(far_corner, diagonal, sqrt((area - swept) / (area - 1.0)));
    point.weights = corner_weights(at, far_corner);

    vec4 texture_color = traced_texture(point);
    TracedSurface surface = traced_surface(point, texture_color.rgb);
    bool is_behind = has_bits(point.header.y, DOUBLE_SIDED_SHAPE) && random.x >= 0.5;
    return Emitter(
        untransformed(point.mesh_from_world, untransformed(point.polygon_from_mesh, vec3(at, 0.0))),
        is_behind ? -surface.normal : surface.normal, surface.emission * traced_coverage(point, texture_color.a), surface.density);
}
