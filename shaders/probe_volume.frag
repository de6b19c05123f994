// Looks the probes up for a grid of points in the air, which lights blended surfaces. A row of the
// target is one row of the view in every slice.
#include "probe_irradiance.glsl"

uniform float exposure;
uniform int first_volume_row;

out uvec4 pixel;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) - ivec2(0, first_volume_row);
    ViewRay view_ray = view_ray_through(vec2(texel.x % VOLUME_SIDE, texel.y) / float(VOLUME_SIDE - 1));
    vec3 position = camera_position + view_ray.origin + view_ray.direction * slice_depth(float(texel.x / VOLUME_SIDE));
    Irradiance irradiance = probe_irradiance(position, vec3(0.0), probe_level(position) + 1.0);
    irradiance.color *= exposure;
    pixel = pack_irradiance(irradiance);
}
