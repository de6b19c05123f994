// Reads the bounce pass's result for a pixel of the lit pass.
#include "irradiance_texel.glsl"
#include "reflections.glsl"
#include "see_through.glsl"

uniform usampler2D indirect_irradiance;  // not with REFLECTIONS and SEE_THROUGH: the view's surfaces, and above them the volume
uniform int first_volume_row;

// A see-through mesh has no sampler to spare, so it reads a copy in the reflections' texture.
Irradiance irradiance_at(ivec2 texel) {
    return unpack_irradiance(REFLECTIONS && SEE_THROUGH ? texelFetch(reflected_light, texel, 0) : texelFetch(indirect_irradiance, texel, 0));
}

vec4 weighed(Irradiance it, vec3 normal, float weight) {
    return weight * vec4(irradiance_towards(it, normal), it.sky);
}

vec4 light_on_surface(vec3 position, vec3 normal, vec4 open_sky) {
    float tolerance = 0.5 * texel_height(view_depth(position)), total = 1e-18;
    vec3 face_normal = cross(dFdx(position) * (1.0 / tolerance), dFdy(position) * (1.0 / tolerance));
    face_normal *= 1.0 / max(length(face_normal), 1e-18);  // a point or a line has none
    face_normal = faceforward(face_normal, -vector_to_camera(position), face_normal);
    vec2 at = texel_at(gl_FragCoord.xy / screen_size);
    ivec2 last = ivec2(texel_at(vec2(1.0)));
    vec4 sum = total * open_sky;
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i & 1, i >> 1), bilinear = 1.001 - abs(at - corner);
        ivec2 texel = clamp(ivec2(corner), ivec2(0), last);
        Irradiance other = irradiance_at(texel);
        vec3 apart = camera_position + texel_point(texel, other) - position;
        // What is too thin to have a texel of its own takes the light of the nearest.
        float nearness = other.depth > 0.0 ? 1e-3 / (1.0 + dot(apart, apart) * (0.0625 / (tolerance * tolerance))) : 0.0;
        float weight = (surface_weight(face_normal, other, apart, tolerance) + nearness) * bilinear.x * bilinear.y;
        sum += weighed(other, normal, weight);
        total += weight;
    }
    return sum * (1.0 / total);
}

vec4 light_in_volume(vec3 position, vec3 normal) {
    const vec3 LAST = vec3(VOLUME_SIDE - 1, VOLUME_SIDE - 1, VOLUME_SLICES - 1);
    vec3 at = min(vec3(gl_FragCoord.xy / screen_size * LAST.xy, slice_at(view_depth(position))), LAST - 1e-3);
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 8; i++) {
        vec3 corner = floor(at) + vec3(i & 1, i >> 1 & 1, i >> 2), trilinear = 1.0 - abs(at - corner);
        ivec2 texel = ivec2(corner.xy) + ivec2(VOLUME_SIDE * int(corner.z), first_volume_row);
        sum += weighed(irradiance_at(texel), normal, trilinear.x * trilinear.y * trilinear.z);
    }
    return sum;
}

// Returns the sky's light and bounced light, as irradiance over pi, and in `a` how much of the sky is seen.
// `open_sky` is the result for a wire that has only the sky round it.
vec4 bounced_light(vec3 position, vec3 normal, vec4 open_sky) {
    return is_layered() ? light_in_volume(position, normal) : light_on_surface(position, normal, open_sky);
}
