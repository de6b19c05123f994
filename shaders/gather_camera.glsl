// Finds where a surface was in the view of the last final gather.
#include "irradiance_texel.glsl"

uniform mat4 last_clip_from_world;
uniform vec4 last_depth_plane;

// Returns where the point of a texel lay among that gather's texels, and in z its depth there.
vec3 last_place(ivec2 texel, int corner, vec3 point) {
    vec4 position = vec4(camera_position + point, 1.0), clip = last_clip_from_world * position;
    vec2 motion = (0.5 * clip.xy / max(clip.w, 1e-9) + 0.5) * prepass_size - vec2(prepass_texel(texel, corner)) - 0.5;
    motion *= step(0.02, abs(motion));  // rounding must not blur a still picture
    return vec3(vec2(texel) + motion / float(depth_stride), dot(last_depth_plane, position));
}
