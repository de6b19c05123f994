#include "clusters.glsl"
#include "display.glsl"
#include "fog.glsl"
#include "reflectance.glsl"
#include "shadows.glsl"

uniform vec3 ambient;

out vec4 pixel;

Surface surface;
float footprint;  // the pixel's width in the world
vec3 shown;

// Adds one light's term of the formula in docs/lights.md.
void visit(Light light) {
    Arrival arrival = arrival_at(light, surface.position);
    if (arrival.falloff == 0.0) return;
    vec3 color = may_be(light, AMBIENT_TRAIT) ? light_ambient(light) * surface.color : vec3(0.0);
    float facing = dot(surface.normal, arrival.to_light);
    if (facing > 0.0 && arrival.cone > 0.0) {
        float blur = facing * footprint / distance(surface.position, light_position(light));
        vec3 through = arrival.cone * cookie(light, arrival.to_light, blur);
        through *= visible(light, surface.position, surface.normal, bulge);
        Reflected reflected = PHONG
            ? phong(surface, arrival.to_light, facing)
            : metallic_roughness(surface, arrival.to_light, facing);
        color += through * (light_diffuse(light) * reflected.diffuse
                          + light_specular(light) * reflected.specular);
    }
    shown += arrival.falloff * color;
}

void main() {
    footprint = max(length(dFdx(world_position)), length(dFdy(world_position)));
    surface = surface_here();
    shown = material_emissive + surface.color * (PHONG || PBR ? ambient : vec3(1.0));
    visit_lights(cluster_at(gl_FragCoord.xy / screen_size, depth_of(surface.position)));
    pixel = vec4(display(through_fog(shown, surface.position)), surface.coverage);
}
