// The forward pass: shades a mesh with indirect light, each light of its cluster, and fog.
#include "surface_hooks.glsl"
#include "ambient.glsl"
#include "clusters.glsl"
#include "display.glsl"
#include "fog.glsl"
#include "refraction.glsl"
#include "remainder.glsl"
#include "shadows.glsl"

uniform float exposure;
uniform bool is_remainder;  // the draw sums the weighted colours of what is behind the last layer

out vec4 pixel;

Surface surface;
float footprint;  // the pixel's width in metres
vec3 total_light;

// Returns what the `light` function of the material's shader makes of a light. It knows nothing of
// the exposure, which the light's colour has in it.
vec3 custom_light(Light light, vec3 to_light, vec3 transmitted) {
    vec3 color = light_diffuse(light) * transmitted / max(exposure, 1e-30);
    return exposure * hook_light(custom_surface, engine_Light(to_light, color));
}

vec3 shade(Light light, vec3 to_light, float facing) {
    vec3 specular = may_have(light, OWN_SPECULAR_FEATURE) ? light_specular(light) : light_diffuse(light);
    if (TRANSMISSION && facing <= 0.0) return specular * transmitted_highlight(surface, to_light);
    Reflected reflected = PHONG ? phong(surface, to_light, facing) : metallic_roughness(surface, to_light, facing);
    return light_diffuse(light) * reflected.diffuse + specular * reflected.specular;
}

// In a shadow map a billboard faces the light, and so passes through itself as the camera sees it.
// Returns a point towards the light that is clear of that. `bulge` is how far it reaches as it turns.
vec3 clear_of_billboard(Light light, vec3 to_light) {
    float way = 1.05 * bulge / (UPRIGHT ? max(length(to_light.xz), 0.2) : 1.0);
    if (!may_have(light, SUN_FEATURE)) way = min(way, 0.9 * distance(surface.position, light_position(light)));
    return surface.position + way * to_light;
}

// Adds one light's term of the formula in docs/lights.md.
void visit(Light light) {
    LightSample incoming = sample_light(light, surface.position);
    if (incoming.falloff == 0.0) return;
    vec3 color = may_have(light, AMBIENT_FEATURE) ? light_ambient(light) * surface.color : vec3(0.0);
    color *= surface.occlusion * (1.0 - surface.transmission);
    float facing = dot(surface.normal, incoming.to_light);
    bool reaches_coat = CLEARCOAT && dot(surface.clearcoat_normal, incoming.to_light) > 0.0;
    bool is_reached = (facing > 0.0 || reaches_coat || CUSTOM_LIGHT || TRANSMISSION) && incoming.cone > 0.0;
    if (is_worked_out(light, is_reached)) {
        // A leaf that is lit from behind must not be in its own shadow.
        bool is_behind = (CUSTOM_LIGHT || TRANSMISSION) && max(facing, dot(surface.mesh_normal, incoming.to_light)) <= 0.0;
        float blur = abs(facing) * footprint / distance(surface.position, light_position(light));
        vec3 transmitted = incoming.cone * cookie(light, incoming.to_light, blur);
        vec3 shadowed = is_reached ? surface.position : vec3(0.0);  // pixels that it misses all read one cached texel
        if (BILLBOARD) transmitted *= shadow_visibility(light, clear_of_billboard(light, incoming.to_light), incoming.to_light, 0.0);
        else transmitted *= shadow_visibility(light, shadowed, is_behind ? -surface.mesh_normal : surface.mesh_normal, bulge);
        if (!CUSTOM_LIGHT) color += is_reached ? transmitted * shade(light, incoming.to_light, facing) : vec3(0.0);
        else if (is_reached) total_light += custom_light(light, incoming.to_light, incoming.falloff * transmitted);
    }
    total_light += incoming.falloff * color;
}

void main() {
    bool is_drawn = !is_layered() || is_in_slab(layer_depth(world_position));
    // Most fragments are in another layer. They end here, unless a neighbour needs their derivatives.
    if (is_layered() && !may_quad_be_in_slab(layer_depth(world_position))) discard;
    footprint = max(length(dFdx(world_position)), length(dFdy(world_position)));
    surface = evaluate_surface();
    float depth = view_depth(surface.position);
    bool is_lit = PHONG || PBR;
    float unoccluded = OCCLUSION && is_lit && !is_layered() ? upsample(AMBIENT_OCCLUSION_LAYER, depth).r : 1.0;
    total_light = is_lit ? surface.occlusion * indirect_light(surface, unoccluded) : CUSTOM_LIGHT ? vec3(0.0) : surface.color;
    if (CLEARCOAT) surface.emissive *= 1.0 - clearcoat_fresnel(surface);
    total_light = BOUNCE_VIEW ? float(is_lit) * total_light : total_light + exposure * surface.emissive;
    surface.occlusion *= unoccluded;
    if (MASKED && surface.coverage == 0.0) discard;  // not before: derivatives need every pixel
    if (SEE_THROUGH && (!is_drawn || surface.coverage == 0.0 || is_solid(surface.coverage) != solid_only)) discard;

    if (!BOUNCE_VIEW) visit_lights_at(cluster_at(gl_FragCoord.xy / screen_size, depth), surface.position);
    float away = length(vector_to_camera(surface.position));
    vec3 color = apply_fog(total_light, away, depth);
    // The scene behind has been through all the fog. What lies in front of the glass is not tinted.
    if (TRANSMISSION) {
        vec3 fog_in_front = apply_fog(vec3(0.0), away, depth);
        color += transmitted_share(surface) * (is_remainder ? -fog_in_front : max(scene_behind(surface) - fog_in_front, 0.0));
    }
    color = output_color(color);
    pixel = vec4(is_layered() ? color * surface.coverage : color, surface.coverage);
    if (SEE_THROUGH && is_remainder) {
        pixel.a = alpha_of(surface);
        pixel *= remainder_weight(layer_depth(world_position), pixel.a);
    }
}
