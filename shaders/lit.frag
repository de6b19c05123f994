#include "ambient.glsl"
#include "clusters.glsl"
#include "display.glsl"
#include "fog.glsl"
#include "reflectance.glsl"
#include "shadows.glsl"

uniform float exposure;
uniform sampler2D ambient_occlusion;

out vec4 pixel;

Surface surface;
float footprint;  // the pixel's width in the world
vec3 shown;

vec3 shade(Light light, vec3 to_light, float facing) {
    if (REDUCED_SHADING && !may_be(light, SHADOW_TRAIT)) return light_diffuse(light) * facing * surface.color;
    Reflected reflected = PHONG ? phong(surface, to_light, facing) : metallic_roughness(surface, to_light, facing);
    return light_diffuse(light) * reflected.diffuse + light_specular(light) * reflected.specular;
}

// Adds one light's term of the formula in docs/lights.md.
void visit(Light light) {
    Arrival arrival = arrival_at(light, surface.position);
    if (arrival.falloff == 0.0) return;
    vec3 color = may_be(light, AMBIENT_TRAIT) ? light_ambient(light) * surface.color : vec3(0.0);
    color *= surface.openness;
    float facing = dot(surface.normal, arrival.to_light);
    if (facing > 0.0 && arrival.cone > 0.0) {
        float blur = facing * footprint / distance(surface.position, light_position(light));
        vec3 through = arrival.cone * cookie(light, arrival.to_light, blur);
        through *= visible(light, surface.position, surface.mesh_normal, bulge);
        color += through * shade(light, arrival.to_light, facing);
    }
    shown += arrival.falloff * color;
}

void main() {
    footprint = max(length(dFdx(world_position)), length(dFdy(world_position)));
    surface = surface_here();
    float depth = depth_of(surface.position);
    bool is_lit = PHONG || PBR;
    if (OCCLUSION && is_lit && !BLENDED) surface.openness *= enlarged(ambient_occlusion, depth).r;
    shown = exposure * surface.emissive + (is_lit ? surface.openness * from_all_round(surface) : surface.color);
    if (MASKED && surface.coverage == 0.0) discard;  // not before: derivatives need every pixel

    visit_lights(cluster_at(gl_FragCoord.xy / screen_size, depth));
    vec3 color = written(through_fog(shown, length(way_to_eye(surface.position)), depth));
    pixel = vec4(BLENDED ? color * surface.coverage : color, surface.coverage);
}
