// Where the probes are, and which way their rays go. engine/lighting/probe_grid.py places them.
#include "data.glsl"
#include "sampling.glsl"

uniform vec3 probe_focus;
uniform float probe_nearest;  // nearer to the focus than this, probes get no denser
uniform float probe_detail;  // a level is used from this many of its spacings away, to twice that
uniform int first_probe_level;
uniform vec4 probe_lattices[PROBE_LEVELS];  // the origin's coordinates, and the level's start in the table
uniform sampler2D probe_grid;  // two texels for each probe, then the table of the lattices' vertices

const float LEVEL_BLEND = 0.3;  // the last part of a level, over which it fades into the next
const int PROBE_RAYS = PROBE_PHASES * RAYS_PER_PHASE;

// The rays' own axes. No wall of an ordinary level lies along them.
const mat3 RAY_AXES = mat3(vec3(6.0, 2.0, -3.0), vec3(-3.0, 6.0, -2.0), vec3(2.0, 3.0, 6.0)) / 7.0;

// Returns the level for a point. The probes of a whole level are 2 to its power apart.
float probe_level(vec3 position) {
    return log2(max(distance(position, probe_focus), probe_nearest) / probe_detail);
}

bool has_lattice(int level) {
    return uint(level - first_probe_level) < uint(PROBE_LEVELS);
}

vec4 lattice_of(int level) {
    return probe_lattices[clamp(level - first_probe_level, 0, PROBE_LEVELS - 1)];
}

// Returns a vertex's place in its level's part of the table, which wraps round along each axis.
int wrapped_index(vec3 vertex) {
    const float SIDE = float(LATTICE_SIDE);
    return int(dot(vertex - SIDE * floor((vertex + 0.5) / SIDE), vec3(1.0, SIDE, SIDE * SIDE)));
}

// Returns the probe at a place in the table, or -1.
int probe_at(int index) {
    vec4 four = texelFetch(probe_grid, data_coordinate(2 * MOST_PROBES + (index >> 2)), 0);
    return int(dot(four, vec4(equal(ivec4(index & 3), ivec4(0, 1, 2, 3))))) - 1;
}

// Returns a probe's position, and in w its weight, which rises from 0 once it has all its rays.
vec4 probe_record(int probe) {
    return texelFetch(probe_grid, data_coordinate(2 * probe), 0);
}

bool needs_tracing(int probe) {
    return texelFetch(probe_grid, data_coordinate(2 * probe + 1), 0).x > 0.0;
}

// Returns how far from a surface to look probes up. `to_viewer` is known to be clear of meshes.
vec3 surface_bias(vec3 normal, vec3 to_viewer, float spacing) {
    return 0.15 * spacing * normal + to_viewer * min(0.15 * spacing / max(length(to_viewer), 1e-20), 0.5);
}

// Returns how far off a surface a ray must start, so as not to hit it again.
float ray_margin(vec3 position) {
    return 1e-4 * (distance(position, probe_focus) + probe_nearest) + 1e-6 * length(position);
}

// A probe has a ray in each cell of a grid on the sphere: PROBE_PHASES bands of equal area, in
// RAYS_PER_PHASE columns. A phase has one ray of each column, from bands all over the sphere.
const int BANDS_PER_COLUMN = 4;

int ray_in_cell(int column, int band) {
    return (band + BANDS_PER_COLUMN * column) % PROBE_PHASES * RAYS_PER_PHASE + column;
}

vec3 ray_direction(int ray) {
    int column = ray % RAYS_PER_PHASE;
    int band = (ray / RAYS_PER_PHASE + (PROBE_PHASES - BANDS_PER_COLUMN) * column) % PROBE_PHASES;
    vec2 within = fract(0.5 + GOLDEN_FRACTION * vec2(band, column));
    float angle = TAU * ((float(column) + within.x) / float(RAYS_PER_PHASE) - 0.5);
    float z = 2.0 * (float(band) + within.y) / float(PROBE_PHASES) - 1.0;
    return RAY_AXES * vec3(sqrt(1.0 - z * z) * vec2(cos(angle), sin(angle)), z);
}

// Returns a direction's place in that grid, in which a cell's centre is a whole number.
vec2 cell_towards(vec3 offset) {
    vec3 local = offset * RAY_AXES;
    float angle = atan(local.y, local.x + 1e-20), z = local.z / max(length(local), 1e-20);
    return vec2(angle / TAU + 0.5, 0.5 * z + 0.5) * vec2(RAYS_PER_PHASE, PROBE_PHASES) - 0.5;
}
