// Moves the last final gather's light to where its surfaces are now, for a frame that has no gather.
#include "gather_camera.glsl"
#include "gather_surface.glsl"

uniform usampler2D gathered_light;

out uvec4 pixel;

// A surface that has just come into view takes the light of one like it, from round about.
const vec2 AROUND[8] = vec2[](vec2(1, 0), vec2(-1, 0), vec2(0, 1), vec2(0, -1), vec2(3, 2), vec2(-3, -2), vec2(-2, 3), vec2(2, -3));
const float AROUND_STEP = 0.012;  // of the view's height
const float AROUND_WEIGHT = 1e-3;

Irradiance here;
vec3 color_sum = vec3(0.0);
vec4 lean_and_sky_sum = vec4(0.0);
float weight_sum = 1e-30;

// `place` is where this surface is taken to have been, as `last_place` gives it.
void add(vec2 tap, vec3 place, float weight) {
    ivec2 texel = ivec2(clamp(tap, vec2(0.0), floor((prepass_size - 1.0) / float(depth_stride))));
    Irradiance other = unpack_irradiance(texelFetch(gathered_light, texel, 0));
    // The camera has turned too little for its axes to differ much.
    ViewRay view_ray = view_ray_through((float(depth_stride) * place.xy + vec2(here.corner & 1, here.corner >> 1) + 0.5) / prepass_size);
    vec3 apart = texel_point(texel, other) - view_ray.origin - place.z * view_ray.direction;
    float tolerance = 0.5 * texel_height(here.depth) * max(distance(vec2(texel), place.xy), 1.0);
    float nearness = other.depth > 0.0 ? 1e-5 / (1.0 + dot(apart, apart) / (16.0 * tolerance * tolerance)) : 0.0;
    weight *= surface_weight(here.normal, other, apart, tolerance) + nearness;
    color_sum += weight * other.color;
    lean_and_sky_sum += weight * vec4(other.lean, other.sky);
    weight_sum += weight;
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
        add(corner, place, bilinear.x * bilinear.y + AROUND_WEIGHT);
    }
    // What the camera holds or follows has stayed where it was on the screen.
    add(vec2(texel), vec3(texel, here.depth), 10.0 * AROUND_WEIGHT);
    float spacing = max(AROUND_STEP * prepass_size.y / float(depth_stride), 2.0);
    for (int i = 0; i < 8; i++) add(place.xy + 0.5 + spacing * AROUND[i], place, AROUND_WEIGHT);

    here.color = color_sum / weight_sum;
    here.lean = lean_and_sky_sum.xyz / weight_sum;
    here.sky = lean_and_sky_sum.w / weight_sum;
    pixel = pack_irradiance(here);
}
