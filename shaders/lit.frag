#include "clusters.glsl"
#include "display.glsl"
#include "fog.glsl"
#include "reflectance.glsl"
#include "shadows.glsl"

uniform vec3 ambient;

out vec4 pixel;

// One light's term of the formula in docs/lights.md. `footprint` is the pixel's width in the world.
vec3 shade(Surface surface, int light, bool is_sun, float footprint) {
    Arrival arrival = is_sun ? sun_arrival(light) : lamp_arrival(light, surface.position);
    if (arrival.falloff == 0.0) return vec3(0.0);
    vec3 color = AMBIENT_SHARES ? light_ambient(light) * surface.color : vec3(0.0);
    float facing = dot(surface.normal, arrival.to_light);
    if (facing > 0.0 && arrival.cone > 0.0) {
        vec3 through = vec3(arrival.cone);
        if (is_sun) {
            through *= sun_visible(light, surface.position, surface.normal, bulge);
        } else {
            float blur = facing * footprint / distance(surface.position, light_position(light));
            through *= cookie(light, arrival.to_light, blur);
            through *= lamp_visible(light, surface.position, surface.normal, bulge);
        }
        Reflected reflected = PHONG
            ? phong(surface, arrival.to_light, facing)
            : metallic_roughness(surface, arrival.to_light, facing);
        color += through * (light_diffuse(light) * reflected.diffuse
                          + light_specular(light) * reflected.specular);
    }
    return arrival.falloff * color;
}

void main() {
    float footprint = COOKIES ? max(length(dFdx(world_position)), length(dFdy(world_position))) : 0.0;
    Surface surface = surface_here();
    vec3 color = surface.color;
    if (PHONG || PBR) {
        color *= ambient;
        for (int sun = 0; SUNS && sun < sun_count; sun++) {
            color += shade(surface, sun, true, footprint);
        }
        LampWalk walk = lamps_at(gl_FragCoord.xy / screen_size, depth_of(surface.position));
        while (next_lamp(walk)) color += shade(surface, walk.light, false, footprint);
    }
    pixel = vec4(display(through_fog(color + material_emissive, surface.position)), surface.coverage);
}
