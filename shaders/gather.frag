// The final gather: follows paths from each surface in view, and averages them with earlier frames.
//
// The probes' light is averaged in the same way. Scaling the first mean by how the probes now differ
// from the second lets it follow changing light, which it would lag behind by itself.
#include "gather_camera.glsl"
#include "hit_lighting.glsl"

uniform usampler2D probe_light;
uniform usampler2D last_probe_light;
uniform sampler2D last_traced;
uniform sampler2D last_predicted;
uniform int first_path;
uniform int path_count;
uniform int path_length;  // in rays. The probes give the light from beyond the last
uniform float longest_history;  // in paths; 0 to start again
uniform float history_growth;

layout(location = 0) out vec4 traced;  // the paths' mean radiance, and the history's length
layout(location = 1) out vec4 predicted;  // the probes' mean, and the mean square of the paths' luminance
layout(location = 2) out vec4 rescaled_traced;  // the same two, scaled to the light as it is now
layout(location = 3) out vec4 rescaled_predicted;

vec3 path_radiance(ivec2 texel, int path_number, vec3 origin, vec3 normal, vec3 from_probes) {
    // Both a texel's paths over time, and those of its neighbours in one frame, are spread evenly.
    vec4 spread = fract(low_discrepancy(path_number) + low_discrepancy(hilbert_index(texel & 63)).yxwz);
    vec3 radiance = vec3(0.0), throughput = vec3(1.0), to_photon;
    int rays = 0;
    while (rays < path_length) {
        vec4 random = white_noise(ivec4(texel, path_number, rays++));
        radiance += throughput * photon_radiance(origin, normal, vec3(spread.z, random.y, 0.0), 0.0, to_photon);
        vec3 direction = cosine_direction(normal, spread.xy);
        float per_steradian = dot(normal, direction) * 2.0 / TAU;
        Hit hit;
        bool is_hit = trace(origin, direction, FAR, random.x, hit), is_last = rays == path_length;
        if (hit.is_back) {  // the path began inside a mesh, since the depths gave a wrong normal
            if (rays == 1) radiance = from_probes;
            throughput = vec3(0.0);
        }
        normal = is_hit ? hit.normal : vec3(0.0);
        float density = gather_density(per_steradian, -dot(normal, direction), hit.distance);
        vec3 incoming = ray_radiance(origin, direction, per_steradian, hit.distance, normal, is_hit ? reflectance_of(hit) : ray_tint, vec4(spread.w, random.yzw), is_last);
        incoming += reflectance_of(hit) * sun_irradiance(origin + (is_hit ? hit.distance : 0.0) * direction, normal, vec2(spread.w, random.y));
        radiance += throughput * (incoming + hit.emission * balance(density, emitter_share * hit.emitter_density));
        if (is_last || !is_hit) break;
        throughput *= reflectance_of(hit);
        origin += hit.distance * direction;
        origin += normal * ray_margin(origin);
        spread = white_noise(ivec4(texel, path_number, -1 - rays));
    }
    return radiance;
}

void reproject(ivec2 texel, vec3 point, Irradiance here) {
    vec3 place = last_place(texel, here.corner, point);
    vec2 at = place.xy;
    float depth = place.z, total = 0.0;
    float slope = 1.0 / max(abs(dot(here.normal, normalize(vector_to_camera(camera_position + point)))), 0.05);
    float tolerance = 2.0 * texel_height(here.depth) * slope;
    ivec2 last = textureSize(last_traced, 0) - 1;
    traced = predicted = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i & 1, i >> 1), bilinear = 1.0 - abs(at - corner);
        ivec2 inside = ivec2(clamp(corner, vec2(0.0), vec2(last)));
        Irradiance before = unpack_irradiance(texelFetch(last_probe_light, inside, 0));
        bool is_same = vec2(inside) == corner && before.depth > 0.0 && abs(before.depth - depth) < tolerance && dot(before.normal, here.normal) > 0.8;
        float weight = is_same ? bilinear.x * bilinear.y : 0.0;
        traced += weight * texelFetch(last_traced, inside, 0);
        predicted += weight * texelFetch(last_predicted, inside, 0);
        total += weight;
    }
    bool is_found = depth > 0.0 && total > 0.05 && longest_history > 0.0;
    traced = is_found ? traced / total : vec4(0.0);
    predicted = is_found ? predicted / total : vec4(0.0);
}

void rescale(vec3 now) {
    vec3 padding = vec3(0.02 * luminance(predicted.rgb) + 1e-12);
    vec3 scale = min((now + padding) / (predicted.rgb + padding), 2.0);
    rescaled_traced = vec4(traced.rgb * scale, traced.a);
    rescaled_predicted = vec4(now, predicted.a * luminance(scale) * luminance(scale));
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    Irradiance here = unpack_irradiance(texelFetch(probe_light, texel, 0));
    traced = predicted = rescaled_traced = rescaled_predicted = vec4(0.0);
    if (here.depth == 0.0) return;
    vec3 point = texel_point(texel, here), normal = normalize(here.normal);
    float depth_step = exp2(-24.0) * (ORTHOGRAPHIC ? camera_far : here.depth * here.depth / camera_near);
    float margin = ray_margin(camera_position + point) + 4.0 * depth_step + 0.02 * texel_height(here.depth);
    vec3 from_probes = irradiance_towards(here, normal);
    vec4 mean = vec4(0.0);  // and in `a` the mean square of the luminance
    int path = 0;
    while (path < path_count) {
        vec3 radiance = path_radiance(texel, first_path + path, camera_position + point + margin * normal, normal, from_probes);
        if (!(luminance(radiance) < 1e12)) radiance = from_probes;  // an overflow would stay in the history
        mean += vec4(radiance, luminance(radiance) * luminance(radiance)) / float(path_count);
        if (++path == path_count) break;
    }

    reproject(texel, point, here);
    // The probes have no noise, so a change in them is a real one, and the history is cut short.
    float now = luminance(from_probes), before = luminance(predicted.rgb);
    float change = abs(now - before) / max(max(now, before), 1e-20);
    float paths = float(path_count), longest = min(longest_history, 0.5 / max(change * change * change, 1e-9));
    float history = max(min(traced.a + paths * history_growth, longest), paths);
    traced = vec4(mix(traced.rgb, mean.rgb, paths / history), history);
    predicted = mix(predicted, vec4(from_probes, mean.a), paths / history);
    rescale(irradiance_towards(here, here.normal));
}
