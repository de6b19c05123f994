// Recovers surfaces from the depth prepass. Points are relative to the camera.
#include "eye.glsl"

uniform sampler2D prepass_depth;

bool shows_a_mesh(ivec2 texel) {
    return texelFetch(prepass_depth, min(texel, textureSize(prepass_depth, 0) - 1), 0).r < 1.0;
}

vec3 point_at(ivec2 texel) {
    ivec2 size = textureSize(prepass_depth, 0);
    texel = clamp(texel, ivec2(0), size - 1);
    ViewRay view_ray = view_ray_through((vec2(texel) + 0.5) * (1.0 / vec2(size)));
    return view_ray.origin + view_ray.direction * linear_depth(texelFetch(prepass_depth, texel, 0).r);
}

// Returns how far a texel is from the line through the next two along `step`, in stored depth. That
// is linear across a plane.
float bend_towards(ivec2 here, ivec2 step) {
    ivec2 last = textureSize(prepass_depth, 0) - 1, next = here + step, beyond = clamp(next + step, ivec2(0), last);
    if (next != clamp(next, ivec2(0), last)) return 4.0;
    return abs(texelFetch(prepass_depth, here, 0).r - 2.0 * texelFetch(prepass_depth, next, 0).r + texelFetch(prepass_depth, beyond, 0).r);
}

// Returns a unit vector along the surface. It uses the flatter side, since the other may be across
// an edge, or off the screen.
vec3 tangent(ivec2 here, vec3 point, ivec2 axis) {
    int side = bend_towards(here, axis) <= bend_towards(here, -axis) ? 1 : -1;
    vec3 next = point_at(here + side * axis), along = next - point;
    // Something one texel wide has an edge on both sides. It is taken to face the camera.
    bool is_edge = length(along) > 4.0 * distance(next, point_at(here + 2 * side * axis)) && abs(dot(along, camera_forward)) > 0.5 * length(along);
    along = is_edge ? float(axis.x) * camera_right + float(axis.y) * camera_up : float(side) * along;
    return along / max(length(along), 1e-18);
}

vec3 normal_at(ivec2 here, vec3 point) {
    vec3 normal = cross(tangent(here, point, ivec2(1, 0)), tangent(here, point, ivec2(0, 1)));
    return length(normal) > 1e-9 ? normalize(normal) : -camera_forward;
}
