// Finds where probes are needed. Each texel follows a path from the camera to a surface, picks one
// lattice vertex beside it, and moves as near to that as it can without passing through a mesh.
//
// It writes that position, and in w the vertex's level and wrapped index, plus 1; or 0 for none.
#include "depth_geometry.glsl"
#include "irradiance_texel.glsl"
#include "photons.glsl"
#include "probe_grid.glsl"

uniform int survey_number;
uniform float air_share;  // of the paths in view, which stop in the air for blended surfaces

out vec4 pixel;

// Each eighth of the rows has one kind of path. It starts at a pixel, or with a ray in any
// direction so that turning round finds probes ready, and it then bounces this many times.
const int STARTS_AT_A_PIXEL = 6;
const int BOUNCES[8] = int[](0, 0, 0, 1, 1, 3, 1, 2);

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    int kind = 8 * texel.y / REQUEST_SIDE;
    vec4 spread = low_discrepancy((survey_number * REQUEST_SIDE + texel.y) * REQUEST_SIDE + texel.x);
    vec4 random = white_noise(ivec4(texel, survey_number, -1));
    pixel = vec4(0.0);

    ivec2 depth_texel = ivec2(spread.xy * vec2(textureSize(prepass_depth, 0)));
    vec3 point = point_at(depth_texel), position = camera_position + point;
    vec3 normal = normal_at(depth_texel, point), to_viewer = vector_to_camera(position);
    bool is_found = shows_a_mesh(depth_texel), is_in_air = kind == 0 && random.z < air_share;
    if (kind >= STARTS_AT_A_PIXEL && !ORTHOGRAPHIC) {
        position = camera_position;
        normal = vec3(0.0);
        is_found = true;
    } else if (is_in_air) {
        position += to_viewer * (1.0 - slice_depth(spread.z * float(VOLUME_SLICES - 1)) / view_depth(position));
        is_found = view_depth(position) < dot(point, camera_forward);
        normal = vec3(0.0);
        to_viewer = vector_to_camera(position);
    }
    for (int bounce = 0; bounce < BOUNCES[kind] && is_found; bounce++) {
        vec4 turn = bounce == 0 ? spread.zwxy : white_noise(ivec4(texel, survey_number, bounce));
        vec3 direction = normal == vec3(0.0) ? direction_about(vec3(0.0, 1.0, 0.0), 2.0 * turn.z - 1.0, turn.w) : cosine_direction(normal, turn.xy);
        Hit hit;
        position += normal * ray_margin(position);
        is_found = trace(position, direction, FAR, random.w, hit) && !hit.is_back;
        position += hit.distance * direction;
        normal = hit.normal;
        to_viewer = -hit.distance * direction;
    }
    if (!is_found) return;

    // Some ask for the next level a little before it is used, so that it is ready in time.
    int level = int(floor(probe_level(position) + (is_in_air ? 1.0 : 1.5 * LEVEL_BLEND * step(0.5, random.x))));
    if (!has_lattice(level)) return;
    float spacing = exp2(float(level));
    vec3 lattice = lattice_of(level).xyz;
    int corner = int(8.0 * random.y);
    vec3 vertex = floor((position + surface_bias(normal, to_viewer, spacing)) / spacing + lattice);
    vertex += vec3(corner & 1, corner >> 1 & 1, corner >> 2);

    vec3 start = position + surface_bias(vec3(0.0), to_viewer, spacing) + normal * ray_margin(position);
    vec3 goal = (vertex - lattice) * spacing;
    goal += normal * max(0.15 * spacing - dot(goal - position, normal), 0.0);
    float way = max(distance(start, goal), 1e-20), clearance = 0.1 * spacing;
    Hit hit;
    if (trace(start, (goal - start) / way, way + clearance, random.w, hit)) {
        if (hit.is_back) return;
        goal = mix(start, goal, max(hit.distance - clearance, 0.5 * hit.distance) / way);
    }
    const int VERTICES = LATTICE_SIDE * LATTICE_SIDE * LATTICE_SIDE;
    pixel = vec4(goal, 1 + (level - first_probe_level) * VERTICES + wrapped_index(vertex));
}
