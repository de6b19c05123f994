// Finds the probes round a point that can see it.
#include "harmonics.glsl"
#include "packing.glsl"
#include "probe_grid.glsl"

uniform usampler2D probe_hits;  // probe_hits.frag says what they hold
uniform sampler2D probe_harmonics;  // `rgb` is irradiance over pi, and `a` how much of the sky is seen

const int LEVELS_TRIED = 3;

void visit_probe(int probe, float weight);  // the shader that includes this file defines it

vec4 coefficient(int probe, int index) {
    return texelFetch(probe_harmonics, ivec2(probe, index), 0);
}

// Returns 0 if a point is behind the plane of what any of the four nearest rays hit. Unlike a
// distance, a plane is right all across a ray's cell, so no light passes even a wall of no thickness.
float probe_visibility(int probe, vec3 offset, float spacing) {
    vec2 at = cell_towards(offset);
    float visibility = 1.0;
    for (int i = 0; i < 4; i++) {
        vec2 cell = floor(at) + vec2(i & 1, i >> 1), bilinear = 1.0 - abs(at - cell);
        int column = (int(cell.x) + RAYS_PER_PHASE) % RAYS_PER_PHASE;
        int ray = ray_in_cell(column, clamp(int(cell.y), 0, PROBE_PHASES - 1));
        uvec2 plane = texelFetch(probe_hits, ivec2(probe, ray), 0).xy;
        float height = uintBitsToFloat(plane.x) + dot(unpack_direction(plane.y), offset);
        float behind = 1.0 - clamp(height / (0.1 * spacing), 0.0, 1.0);
        visibility *= 1.0 - behind * min(8.0 * bilinear.x * bilinear.y, 1.0);
    }
    return visibility;
}

// Visits the eight probes of one level, and returns the sum of their weights before `share`.
float visit_level(int level, vec3 position, vec3 normal, vec3 to_viewer, float share, float least) {
    float spacing = exp2(float(level)), found = 0.0;
    vec4 lattice = lattice_of(level);
    vec3 point = position + surface_bias(normal, to_viewer, spacing);
    vec3 at = point / spacing + lattice.xyz;
    int corner = 0;
    do {
        vec3 vertex = floor(at) + vec3(corner & 1, corner >> 1 & 1, corner >> 2), trilinear = 1.0 - abs(at - vertex);
        int probe = probe_at(int(lattice.w) + wrapped_index(vertex));
        vec4 record = probe_record(max(probe, 0));
        vec3 offset = point - record.xyz;
        // The table wraps round, so this may be a probe from elsewhere.
        bool is_here = probe >= 0 && has_lattice(level) && length(offset) < 4.0 * spacing;
        float weight = is_here ? record.w * trilinear.x * trilinear.y * trilinear.z : 0.0;
        // One behind the surface may see it round a corner, or through a window, but is lit differently.
        float in_front = clamp(1.0 + 4.0 * dot(record.xyz - position, normal) / spacing, 0.02, 1.0);
        weight *= in_front * max(probe_visibility(max(probe, 0), offset, spacing), least);
        visit_probe(max(probe, 0), share * weight);
        found += weight;
    } while (++corner < 8);
    return found;
}

// Visits the probes of `level`, with `share` of the weight. The rest, and what those probes cannot
// see, goes to coarser levels. A hidden probe keeps `least` of its weight.
void visit_probes(int level, float share, vec3 position, vec3 normal, vec3 to_viewer, float enough, float least) {
    int last = level + LEVELS_TRIED;
    float left = 1.0;
    while (left > 0.0 && level < last) {
        float found = visit_level(level, position, normal, to_viewer, left * share, least);
        left *= 1.0 - share * min(found / enough, 1.0);
        share = 1.0;
        // A software rasteriser would run the whole body once more before it tested again.
        if (left <= 0.0 || ++level == last) break;
    }
}
