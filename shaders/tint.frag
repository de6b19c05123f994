// Draws a see-through caster from a light, in the three stages of engine/render/see_through/tints.py.
#include "surface_hooks.glsl"
#include "transmittance.glsl"

const int FIRST = 0, SECOND = 1, ALL = 2;
const float DEPTH_STEP = 1.0 / 16777215.0;

uniform int stage;
uniform sampler2D first_depth;
uniform sampler2D shadow_depths;
uniform vec3 opaque_map;  // its corner in the atlas, and its texels for each of these
uniform bool is_one_wall;  // a single-sided solid: like the camera, the light passes one side of it
uniform bool holds_light;
uniform vec4 light_place;  // w is 0 for a direction

out vec4 absorbance;  // the transmittance's negative logarithm, so that layers add up

bool is_in_opaque_shadow(float depth) {
    float furthest = 0.0;
    for (int i = 0; i < 4; i++) {
        vec2 at = (gl_FragCoord.xy + vec2(i & 1, i >> 1) - 0.5) * opaque_map.z;
        ivec2 texel = min(ivec2(opaque_map.xy + at), textureSize(shadow_depths, 0) - 1);
        furthest = max(furthest, texelFetch(shadow_depths, texel, 0).r);
    }
    return depth > furthest;
}

void main() {
    Surface surface = evaluate_surface();
    // The bias covers the texel and a half that the filter reaches, so no pane tints itself.
    float depth = clamp(gl_FragCoord.z + 1.5 * fwidth(gl_FragCoord.z) + 8.0 * DEPTH_STEP, 0.0, 1.0 - 4.0 * DEPTH_STEP);
    if (surface.coverage == 0.0 || (is_one_wall && gl_FrontFacing == holds_light)) discard;
    // Opaque texels are in the shadow map. Among others they are here too, or light would rim them.
    if (is_solid(surface.coverage) && !COLOR_MAP) discard;
    if (stage != FIRST) {
        bool is_first = depth <= texelFetch(first_depth, ivec2(gl_FragCoord.xy), 0).r + 4.0 * DEPTH_STEP;
        if (is_first ? stage == SECOND : is_in_opaque_shadow(depth)) discard;
    }
    gl_FragDepth = depth;
    vec3 to_light = unit(light_place.xyz - light_place.w * surface.position);
    absorbance = vec4(-log(clamp(shadow_transmittance(surface, to_light), 1e-6, 1.0)), 0.0);
}
