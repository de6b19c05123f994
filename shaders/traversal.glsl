// Walks a ray through the two-level BVH, with no stack.
//
// A tree is stored once for each octant of directions, depth first and with the nearer child first.
// So the next node is the following one after a hit, and the end of the subtree after a miss.
// Both levels share one pair of loops, so that rays which are at different levels still run together.
//
// Each loop tests at its start and again at its end. llvmpipe would run the body once more without
// the second test. Without the first, Mesa 22 loses what a ray's last round found.
#include "traced_data.glsl"

uniform int traced_tree;
uniform int traced_tree_nodes;
uniform vec3 traced_tree_centre;
uniform vec3 traced_tree_scale;
uniform vec4 traced_flashlights;

const int NO_LIGHT = -1;
const int SEES_ALL = -2;  // in place of a light: the ray also hits the meshes that cast no shadow
const int SEES_ALL_BUT_LIMBS = -3;
const int NODES_A_ROUND = 10;  // then the rays that wait at a leaf get their turn
const int LAST_PLACES = 4;  // of a float, which rounding may have changed
const float ROUNDING = 3e-7;  // about the same, as a share. Edges are widened by it

struct Crossing {
    float distance;
    int instance;  // an address; 0 for none
    int polygon;  // an address, or one of the two below
    bool is_certain;  // it needs no alpha test
};

const int ENTERS_BOX = 0, LEAVES_BOX = -1;

// A ray, made ready for the nodes of one tree.
struct Walk {
    vec3 step;  // the distance along the ray for each cell
    vec3 start;  // the distance at cell 0
    int node;
    int end;
};

// `origin` and `direction` are in the space where the tree's grid is -1 to 1.
Walk begin_walk(vec3 origin, vec3 direction, int tree, int nodes) {
    bvec3 is_negative = lessThan(direction, vec3(0.0));
    vec3 step = mix(vec3(1.0), vec3(-1.0), is_negative) / max(abs(direction) * GRID_HALF, 1e-20);
    int first = tree + nodes * (int(is_negative.x) + 2 * int(is_negative.y) + 4 * int(is_negative.z));
    return Walk(step, -(origin * GRID_HALF + GRID_MIDDLE) * step, first, first + nodes);
}

// Steps to the next leaf that the ray enters, and returns its link. It may stop early, with 0.
uint next_leaf(inout Walk walk, float reach) {
    uvec3 near_shift = (floatBitsToUint(walk.step) >> 31) << 4, far_shift = near_shift ^ 16u;
    uint leaf = 0u;
    int count = 0;
    while (walk.node < walk.end) {
        uvec4 node = traced_words(walk.node);
        // Floats of 0 or more order as their bits do, and comparing those needs no test for NaN.
        ivec3 near = floatBitsToInt(vec3(ivec3((node.xyz >> near_shift) & 65535u)) * walk.step + walk.start);
        ivec3 far = floatBitsToInt(vec3(ivec3((node.xyz >> far_shift) & 65535u)) * walk.step + walk.start);
        int entry = max(max(near.x, near.y), max(near.z, 0)), exit = min(min(far.x, far.y), min(far.z, floatBitsToInt(reach)));
        bool is_hit = entry - LAST_PLACES <= exit || has_bits(node.w, UNBOUNDED_NODE);
        bool is_leaf = has_bits(node.w, LEAF_NODE);
        leaf = is_hit && is_leaf ? node.w : 0u;
        walk.node += is_hit || is_leaf ? 1 : int(node.w >> 2);
        count++;
        if (leaf != 0u || walk.node >= walk.end || count == NODES_A_ROUND) break;
    }
    return leaf;
}

// Returns the distance to a box of these half-sizes, from outside or inside, or -1 for a miss.
float box_distance(vec3 origin, vec3 direction, vec3 half_size, out bool is_inside) {
    vec3 step = 1.0 / max(abs(direction), 1e-20);
    vec3 ahead = mix(-origin, origin, lessThan(direction, vec3(0.0)));
    vec3 near = (ahead - half_size) * step, far = (ahead + half_size) * step;
    float entry = max(max(near.x, near.y), near.z), exit = min(min(far.x, far.y), far.z);
    is_inside = entry <= 0.0;
    return entry > exit ? -1.0 : is_inside ? exit : entry;
}

// Returns the distance to a polygon, or -1 for a miss. `error` bounds the rounding in `origin`.
float polygon_distance(vec3 origin, vec3 direction, vec2 far_corner, vec2 error, vec2 error_a_metre) {
    float along = -origin.z / direction.z;
    vec2 at = origin.xy + along * direction.xy, slack = error + along * error_a_metre;
    vec2 past = far_corner.yx * (at - slack - 1.0) + (1.0 - far_corner) * at.yx - abs(1.0 - far_corner) * slack.yx;
    return min(at.x + slack.x, at.y + slack.y) >= 0.0 && max(past.x, past.y) <= 0.0 ? along : -1.0;
}

// Returns the nearest crossing within `reach`, or with `any_will_do` the first that is certain.
// Surfaces that need an alpha test count only beyond `passed`.
Crossing nearest_crossing(vec3 origin, vec3 direction, float reach, float random, int light, float passed, bool any_will_do) {
    Crossing nearest = Crossing(reach, 0, 0, false);
    Walk top = begin_walk((origin - traced_tree_centre) * traced_tree_scale, direction * traced_tree_scale, traced_tree, reach > 0.0 ? traced_tree_nodes : 0);
    Walk walk = top;
    uint passed_shapes = (any(equal(traced_flashlights, vec4(light))) ? HELD_SHAPE : 0u) | (light == SEES_ALL ? 0u : light == SEES_ALL_BUT_LIMBS ? LIMB_SHAPE : NO_SHADOW_SHAPE);
    // The ray in the space that is being walked, and the size of the numbers that it came from.
    vec3 from = origin, towards = direction, magnitude = abs(origin);
    int instance = 0, mesh = 0;
    bool is_tested = false;
    while (walk.node < walk.end) {
        uint leaf = next_leaf(walk, nearest.distance);

        // An instance and a polygon each begin with a matrix, so the same fetches serve both.
        int address = mesh + int(leaf >> 2);
        mat3x4 matrix = traced_matrix(address), sizes = mat3x4(abs(matrix[0]), abs(matrix[1]), abs(matrix[2]));
        uvec4 header = traced_words(address + HEADER_TEXEL);
        vec3 own_from = vec4(from, 1.0) * matrix, own_towards = vec4(towards, 0.0) * matrix;
        vec3 own_magnitude = vec4(magnitude, 1.0) * sizes, error = ROUNDING * own_magnitude;

        bool is_polygon = leaf != 0u && instance != 0;
        bool is_instance = leaf != 0u && instance == 0 && int(header.z) != light && !has_bits(header.y, passed_shapes) && random < uintBitsToFloat(header.w);
        bool is_box = is_instance && has_bits(header.y, BOX_SHAPE), is_inside;
        float to_box = box_distance(own_from, own_towards, vec3(1.0, has_bits(header.y, FLAT_SHAPE) ? 0.0 : 1.0, 1.0) + error, is_inside);
        float to_polygon = polygon_distance(own_from, own_towards, uintBitsToFloat(header.xy), error.xy, ROUNDING * (vec4(abs(towards), 0.0) * sizes).xy);
        // A ray that starts on a simplified mesh's true surface may be just behind its polygons.
        bool is_from_it = own_from.z <= 0.0 && -own_from.z < uintBitsToFloat(header.w);
        float along = is_polygon && !is_from_it ? to_polygon : is_box ? to_box : -1.0;
        if (along > (is_tested ? passed : 0.0) && along < nearest.distance) {
            nearest = Crossing(along, is_box ? address : instance, !is_box ? address : is_inside ? LEAVES_BOX : ENTERS_BOX, !is_tested);
        }

        if (is_instance && !is_box) {
            top.node = walk.node;
            walk = begin_walk(own_from, own_towards, int(header.x), int(header.y & NODE_COUNT_BITS));
            from = own_from, towards = own_towards, magnitude = own_magnitude;
            instance = address, mesh = int(header.x), is_tested = has_bits(header.y, ALPHA_TESTED_SHAPE);
        }
        if (instance != 0 && walk.node >= walk.end) {
            walk = top;
            from = origin, towards = direction, magnitude = abs(origin);
            instance = 0, mesh = 0, is_tested = false;
        }
        if (walk.node >= walk.end || (any_will_do && nearest.is_certain)) break;
    }
    return nearest;
}
