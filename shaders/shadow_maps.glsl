// Finds a point, given in a light's own space, in the shadow atlas. A tile is one shadow map.
#include "eye.glsl"
#include "lights.glsl"

uniform vec4 unrolled_tiles[UNROLLED_TILE_TEXELS];
uniform int first_tile_texel;  // in `light_data`
uniform sampler2DShadow shadow_atlas;
uniform sampler2D shadow_depths;  // the same texture, read without comparing
uniform vec2 atlas_texel;
uniform vec3 cascade_camera;  // the position that the cascades were fitted to
// x is 1 / the knee, the distance below which cascades come twice as often. y is the cascades for
// each doubling of distance above it, and z the level at it. engine/lighting/cascades.py sets them.
uniform vec3 cascade_splits;

struct Tile {
    Light light;
    int part;  // which of its faces or cascades
};

vec4 tile_texel(Tile tile, int texel) {
    if (may_have(tile.light, UNROLLED_FEATURE)) {
        return unrolled_tiles[TILE_TEXELS * (MOST_TILES * tile.light.index + tile.part) + texel];
    }
    int index = int(light_first_tile(tile.light)) + tile.part;
    return uintBitsToFloat(light_data_texel(first_tile_texel + TILE_TEXELS * index + texel));
}

#include <tile accessors>

// One cascade of a sun, or all the faces of a local light.
struct ShadowMap {
    bool perspective;
    Tile tile;
    int faces;
};

struct MapPoint {
    vec2 texel;
    float depth;
    bool inside;
    Tile tile;
    float along;  // its distance along that tile's axis
};

bool has_shadow(Light light) {
    return may_have(light, SHADOW_FEATURE) && light_first_tile(light) >= 0.0;
}

ShadowMap local_light_map(Light light) {
    int faces = may_have(light, CUBE_FEATURE) ? int(light_tile_count(light)) : 1;
    return ShadowMap(true, Tile(light, 0), faces);
}

// Returns a point's level: the first cascade covers -1 to 0, the second 0 to 1, and so on.
float cascade_level(vec3 position) {
    vec3 knees = (position - cascade_camera) * cascade_splits.x;
    float past_knee = log2(max(dot(knees, knees), 1e-6)) * (0.5 * cascade_splits.y);
    return past_knee + min(past_knee, 0.0) + cascade_splits.z;
}

int cascade_at(Light light, float level) {
    return int(max(min(ceil(level), light_tile_count(light) - 1.0), 0.0));
}

ShadowMap sun_map(Light light, int cascade) {
    return ShadowMap(false, Tile(light, cascade), 1);
}

// Picks the face that sees a point, and turns the point into that face's space. The order and the
// axes are those of CUBE_FACES in engine/lighting/shadow_views.py.
int enter_face(ShadowMap map, inout vec3 p) {
    if (map.faces == 1) return 0;
    vec3 size = abs(p);
    float z = map.faces == 6 ? size.z : -p.z;
    bool on_z = z >= size.x && z >= size.y, on_x = size.x >= size.y;
    float side = (on_z ? p.z : on_x ? p.x : p.y) > 0.0 ? 1.0 : -1.0;
    p = on_z ? vec3(-side * p.x, p.y, -size.z)
      : on_x ? vec3(side * p.z, p.y, -size.x)
      : vec3(p.x, side * p.z, -size.y);
    return on_z ? (side > 0.0 ? 5 : 0) : (on_x ? 1 : 3) + (side > 0.0 ? 0 : 1);
}

// Returns the width in metres of one texel of the map, at a point.
float texel_width(ShadowMap map, vec3 p) {
    if (map.perspective) enter_face(map, p);
    return (map.perspective ? -p.z : 1.0) / tile_zoom(map.tile);
}

MapPoint locate(ShadowMap map, vec3 p) {
    Tile tile = map.tile;
    if (map.perspective) tile.part = enter_face(map, p);
    float along = map.perspective ? max(-p.z, 1e-9) : -p.z;
    vec2 offset = (map.perspective ? p.xy / along : p.xy - tile_shift(tile)) * tile_zoom(tile);
    vec2 to_depth = tile_depth_map(tile);
    float depth = to_depth.x * (map.perspective ? 1.0 / along : along) + to_depth.y;
    float edge = tile_half_size(tile) - 1.5;  // the filter must not read a neighbouring tile
    bool inside = max(abs(offset.x), abs(offset.y)) <= edge;
    return MapPoint(tile_centre(tile) + clamp(offset, -edge, edge), depth, inside, tile, along);
}

// Returns how much of the four texels round `texel` is no nearer to the light than `depth`.
// A point beyond the last caster has a depth over 1. GL clamps that only for a fixed-point texture,
// and some GPUs store 24-bit depth as floats.
float compare(vec2 texel, float depth) {
    return textureLod(shadow_atlas, vec3(texel * atlas_texel, clamp(depth, 0.0, 1.0)), 0.0);
}
