// Looks the probes up for the surfaces in view, at a fraction of the view's size.
#include "gather_surface.glsl"
#include "probe_irradiance.glsl"

out uvec4 pixel;

void main() {
    int corner = chosen_corner(ivec2(gl_FragCoord.xy));
    pixel = uvec4(0u);
    if (corner < 0) return;
    ivec2 here = prepass_texel(ivec2(gl_FragCoord.xy), corner);
    vec3 point = point_at(here), position = camera_position + point;
    Irradiance irradiance = probe_irradiance(position, normal_at(here, point), probe_level(position));
    irradiance.corner = corner;
    pixel = pack_irradiance(irradiance);
}
