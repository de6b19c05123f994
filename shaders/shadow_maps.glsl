// Finding a point, given in a light's own space, in the shadow atlas.
#include "eye.glsl"
#include "lights.glsl"

uniform vec4 pinned_tiles[PINNED_TILE_TEXELS];
uniform sampler2D tiles;
uniform sampler2DShadow shadow_atlas;
uniform sampler2D shadow_depths;  // the same texture, read without comparing
uniform vec2 atlas_texel;
uniform vec3 cascade_eye;  // the eye that the cascades were fitted to
// 1 / the distance below which cascades come twice as often; cascades an octave above it; and the
// level at it. engine/lighting/cascades.py chooses them.
uniform vec3 cascade_ladder;

struct Tile {
    Light light;
    int part;  // which of its faces or cascades
};

vec4 tile_texel(Tile tile, int texel) {
    if (may_be(tile.light, PINNED_TRAIT)) {
        return pinned_tiles[TILE_TEXELS * (MOST_TILES * tile.light.index + tile.part) + texel];
    }
    int index = int(light_first_tile(tile.light)) + tile.part;
    return texelFetch(tiles, data_coordinate(TILE_TEXELS * index + texel), 0);
}

#include <tile accessors>

// One cascade of a sun, or all the faces of a lamp.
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
    return may_be(light, SHADOW_TRAIT) && light_first_tile(light) >= 0.0;
}

ShadowMap lamp_map(Light light) {
    int faces = may_be(light, CUBE_TRAIT) ? int(light_tile_count(light)) : 1;
    return ShadowMap(true, Tile(light, 0), faces);
}

// A sun's cascades by distance: the first is for -1 to 0, the second for 0 to 1, and so on.
float cascade_level(vec3 position) {
    float past_knee = log2(max(distance(position, cascade_eye) * cascade_ladder.x, 1e-3)) * cascade_ladder.y;
    return past_knee + min(past_knee, 0.0) + cascade_ladder.z;
}

int cascade_at(Light light, float level) {
    return int(clamp(ceil(level), 0.0, light_tile_count(light) - 1.0));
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

// The width in the world of one texel of the map, at a point.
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

// How much of the four texels round `texel` is no nearer to the light than `depth`.
// A point beyond the last caster has a depth over 1. GL clamps that only for a fixed-point texture,
// and some GPUs store 24-bit depth as floats.
float compare(vec2 texel, float depth) {
    return textureLod(shadow_atlas, vec3(texel * atlas_texel, clamp(depth, 0.0, 1.0)), 0.0);
}
