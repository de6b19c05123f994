// Moves the last final gather's light to where its surfaces are now, for a frame that has no gather.
#include "gather_camera.glsl"
#include "gather_surface.glsl"
#include "probe_irradiance.glsl"

uniform usampler2D gathered_light;
uniform float exposure;

out uvec4 pixel;

// A surface that has just come into view takes the light of one like it, from round about. If
// there is none, it takes the probes'.
const vec2 AROUND[8] = vec2[](vec2(1, 0), vec2(-1, 0), vec2(0, 1), vec2(0, -1), vec2(3, 2), vec2(-3, -2), vec2(-2, 3), vec2(2, -3));
const float AROUND_STEP = 0.012;  // of the view's height
const float AROUND_WEIGHT = 1e-3;

Irradiance here;
vec4 color_sum = vec4(0.0), lean_and_sky_sum = vec4(0.0);  // the first has the weights in `a`

void add(Irradiance it, float weight) {
    color_sum += weight * vec4(it.color, 1.0);
    lean_and_sky_sum += weight * vec4(it.lean, it.sky);
}

// `place` is where this surface is taken to have been, as `last_place` gives it.
void add_tap(vec2 tap, vec3 place, float weight) {
    ivec2 texel = ivec2(clamp(tap, vec2(0.0), floor((prepass_size - 1.0) / float(depth_stride))));
    Irradiance other = unpack_irradiance(texelFetch(gathered_light, texel, 0));
    // The camera has turned too little for its axes to differ much.
    ViewRay view_ray = view_ray_through((float(depth_stride) * place.xy + vec2(here.corner & 1, here.corner >> 1) + 0.5) / prepass_size);
    vec3 apart = texel_point(texel, other) - view_ray.origin - place.z * view_ray.direction;
    float tolerance = texel_height(here.depth) * max(0.25 * distance(vec2(texel), place.xy), 1.0);
    add(other, weight * max(surface_weight(here.normal, other, apart, tolerance) - 0.1, 0.0));
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    here.corner = chosen_corner(texel);
    pixel = uvec4(0u);
    if (here.corner < 0) return;
    ivec2 depth_texel = prepass_texel(texel, here.corner);
    vec3 point = point_at(depth_texel), place = last_place(texel, here.corner, point);
    here.normal = normal_at(depth_texel, point);
    here.depth = dot(point, camera_forward);

    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(place.xy) + vec2(i & 1, i >> 1), bilinear = 1.0 - abs(place.xy - corner);
        add_tap(corner, place, bilinear.x * bilinear.y + AROUND_WEIGHT);
    }
    // What the camera holds or follows has stayed where it was on the screen.
    add_tap(vec2(texel), vec3(texel, here.depth), 10.0 * AROUND_WEIGHT);
    float spacing = max(AROUND_STEP * prepass_size.y / float(depth_stride), 2.0);
    for (int i = 0; i < 8; i++) add_tap(place.xy + 0.5 + spacing * AROUND[i], place, AROUND_WEIGHT);
    float lacking = AROUND_WEIGHT - color_sum.a;
    if (lacking > 0.0) {
        vec3 position = camera_position + point;
        Irradiance from_probes = probe_irradiance(position, here.normal, probe_level(position));
        from_probes.color *= exposure;
        add(from_probes, lacking);
    }

    here.color = color_sum.rgb / color_sum.a;
    here.lean = lean_and_sky_sum.xyz / color_sum.a;
    here.sky = lean_and_sky_sum.w / color_sum.a;
    pixel = pack_irradiance(here);
}
