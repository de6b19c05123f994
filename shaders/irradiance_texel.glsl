// The indirect light at one point of a view, and how it is packed into a texel.
#include "eye.glsl"
#include "packing.glsl"

// For a normal n, the irradiance over pi is `color * (1 + dot(lean, n))`. That is exact for the
// surface's own normal, and lets normal maps show.
struct Irradiance {
    vec3 color;
    vec3 lean;
    float sky;  // how much of the sky the surface sees, from 0 to 1
    float depth;  // along the view; 0 where there is no surface
    vec3 normal;
    int corner;  // which of four texels of the depth prepass it stands for
};

uniform vec2 prepass_size;
uniform int depth_stride;  // texels of the prepass to one of these; at least 2

uvec4 pack_irradiance(Irradiance it) {
    uint fractions = pack_fractions(vec4(0.5 * it.lean + 0.5, it.sky));
    return uvec4(pack_light(it.color), fractions, floatBitsToUint(it.depth), pack_direction(it.normal) | uint(it.corner) << 30u);
}

Irradiance unpack_irradiance(uvec4 texel) {
    vec4 fractions = unpack_fractions(texel.y);
    return Irradiance(unpack_light(texel.x), 2.0 * fractions.xyz - 1.0, fractions.w, uintBitsToFloat(texel.z), unpack_direction(texel.w), int(texel.w >> 30u));
}

vec3 irradiance_towards(Irradiance it, vec3 normal) {
    return it.color * max(1.0 + dot(it.lean, normal), 0.0);
}

ivec2 prepass_texel(ivec2 texel, int corner) {
    return min(depth_stride * texel + ivec2(corner & 1, corner >> 1), ivec2(prepass_size) - 1);
}

// Returns where a point of the screen lies among the texels, whose first corners are whole numbers.
vec2 texel_at(vec2 screen) {
    return (screen * prepass_size - 0.5) / float(depth_stride);
}

// Returns the point, relative to the camera, that a texel stands for.
vec3 texel_point(ivec2 texel, Irradiance it) {
    ViewRay view_ray = view_ray_through((vec2(prepass_texel(texel, it.corner)) + 0.5) * (1.0 / prepass_size));
    return view_ray.origin + it.depth * view_ray.direction;
}

// Returns the height in metres of one texel at a depth.
float texel_height(float depth) {
    return 2.0 * float(depth_stride) / prepass_size.y * length(camera_up) * (ORTHOGRAPHIC ? 1.0 : depth);
}

// Returns a bilateral weight: near 1 if another texel is on the same surface. `apart` is the vector
// to it, and `tolerance` how far off the surface's plane it may be.
float surface_weight(vec3 normal, Irradiance other, vec3 apart, float tolerance) {
    float off_plane = dot(normal, apart) * (1.0 / tolerance), aligned = max(dot(normal, other.normal), 0.0);
    aligned *= aligned;
    aligned *= aligned;
    off_plane *= off_plane;
    return other.depth > 0.0 ? aligned * aligned / (1.0 + min(off_plane * off_plane, 1e9)) : 0.0;
}

// Blended surfaces read a grid of cells that fills the view. Its slices get deeper with distance.
uniform vec2 volume_depths;  // of the first slice, and the doublings from there to the last

float slice_depth(float slice) {
    float along = slice / float(VOLUME_SLICES - 1);
    return volume_depths.x * (ORTHOGRAPHIC ? mix(1.0, exp2(volume_depths.y), along) : exp2(along * volume_depths.y));
}

float slice_at(float depth) {
    float ratio = max(depth / volume_depths.x, 1.0);
    return float(VOLUME_SLICES - 1) * (ORTHOGRAPHIC ? (ratio - 1.0) / (exp2(volume_depths.y) - 1.0) : log2(ratio) / volume_depths.y);
}
