// Writes a mesh's surface, for reflection rays to start from or to end on.
#include "surface_hooks.glsl"
#include "mirrored_surface.glsl"
#include "reflector.glsl"
#include "surface.glsl"

const int AS_BASE = 0, AS_COAT = 1, AS_TRACED = 2, AS_UNTRACED = 3;

uniform int drawn_as;
uniform ivec4 drawn_area;
uniform sampler2D prepass_depth;
uniform float exposure;

out uvec4 pixel;

// Returns whether the opaque meshes hide a texel, and all that the lit pass may read it for.
bool is_hidden(float depth) {
    vec2 texel = 1.0 / vec2(drawn_area.zw), screen = (gl_FragCoord.xy - vec2(drawn_area.xy)) * texel;
    vec2 reach = max(texel, 1.0 / vec2(textureSize(prepass_depth, 0)));
    float furthest = textureLod(prepass_depth, clamp(screen, 0.0, 0.9999), 0.0).r;
    for (int i = 0; i < 4; i++) {
        vec2 at = screen + reach * (2.0 * vec2(i & 1, i >> 1) - 1.0);
        furthest = max(furthest, textureLod(prepass_depth, clamp(at, 0.0, 0.9999), 0.0).r);
    }
    return linear_depth(furthest) < 0.97 * depth;
}

Reflector reflector_of(Surface surface, float depth) {
    vec3 face_normal = unit(cross(unit(dFdx(world_position)), unit(dFdy(world_position))));
    face_normal = faceforward(face_normal, -surface.to_eye, face_normal);
    bool is_coat = CLEARCOAT && (SEE_THROUGH ? surface.clearcoat_roughness < surface.roughness : drawn_as == AS_COAT);
    vec3 normal = is_coat ? surface.clearcoat_normal : surface.normal;
    float bend = max(length(dFdx(normal)), length(dFdy(normal)));
    return Reflector(depth, normal, face_normal, is_coat ? surface.clearcoat_roughness : surface.roughness, bend, SKINNED);
}

MirroredSurface mirrored_of(Surface surface) {
    vec3 color = PHONG || PBR || CUSTOM_LIGHT ? surface.color : vec3(0.0);
    vec3 emission = exposure * surface.emissive + surface.color - color;
    return MirroredSurface(surface.normal, color, emission, PBR ? min(surface.roughness, 0.99) : MATTE, PBR ? surface.metallic : 0.0, 0.0);
}

void main() {
    Surface surface = evaluate_surface();
    float depth = max(view_depth(world_position), camera_near);
    Reflector reflector = reflector_of(surface, depth);
    if (drawn_as >= AS_TRACED) {
        if (surface.coverage < 0.5) discard;
        pixel = pack_mirrored(mirrored_of(surface), depth, drawn_as == AS_TRACED);
    } else {
        // The margin is for finer texels of a roughness map, which the lit pass may read.
        if (surface.coverage == 0.0 || reflector.roughness > 0.8 || is_hidden(depth)) discard;
        pixel = pack_reflector(reflector);
    }
}
