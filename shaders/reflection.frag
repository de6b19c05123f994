// Follows a ray from each reflector, and averages it with the earlier ones.
//
// Ray 0 goes along the mirror direction. Later rays are spread over the surface's GGX lobe. Those
// seldom find a small lamp, so with AIMS_AT_EMITTER a ray goes to a glowing mesh, and is added to the
// mean. The balance heuristic shares the glow between the two kinds.
#include "mirrored_lighting.glsl"
#include "reflector.glsl"
#include "screen_rays.glsl"

uniform usampler2D reflectors;
uniform sampler2D last_mean;
uniform int ray_number;
uniform float ray_share;  // of the new mean
uniform float ray_spread;  // as a share of the lobe's width: the blur covers the rest
uniform float brightest_ray;  // unless the mean is as bright
uniform float emitter_rays;  // for each ray over the lobe
uniform vec3 fog_color;
uniform float fog_density;

layout(location = 0) out vec4 mean;  // the light from meshes, and the share of the lobe that meets none
layout(location = 1) out vec4 first_hit;  // relative to the camera, and its distance from the reflector

const int MOST_HITS = 4;  // of one ray, from mirror to mirror
const float BRIGHTEST = 1e3;

// What the first hit of the last ray gives off, and how often rays that aim at emitters go there,
// per unit of solid angle.
vec3 first_glow = vec3(0.0);
float first_glow_density = 0.0;

// Picks one of the microfacet normals that the eye sees. Dupuy and Benyoub, "Sampling Visible GGX
// Normals with Spherical Caps", 2023.
vec3 visible_normal(vec3 normal, vec3 to_eye, float alpha, vec2 random) {
    vec3 stretched = normalize(mix(normal * dot(normal, to_eye), to_eye, alpha));
    vec3 halfway = stretched + direction_about(normal, mix(1.0, -dot(normal, stretched), random.x), random.y);
    return normalize(mix(normal * dot(normal, halfway), halfway, alpha) + 1e-9 * normal);
}

// Returns Smith's share of the rays at this cosine that no other microfacet stops.
float unmasked(float cosine, float alpha) {
    return cosine > 0.0 ? 2.0 * cosine / (cosine + sqrt(mix(cosine * cosine, 1.0, alpha * alpha))) : 0.0;
}

// Returns how often `visible_normal` sends a ray in a direction, per unit of solid angle.
float lobe_density(vec3 normal, vec3 to_eye, vec3 direction, float alpha) {
    vec3 halfway = normalize(to_eye + direction + 1e-9 * normal), slope = cross(halfway, normal);
    float n_h = dot(halfway, normal), n_v = max(dot(normal, to_eye), 1e-4), spread = dot(slope, slope) / alpha + alpha * n_h * n_h;
    return unmasked(n_v, alpha) / (4.0 * 3.14159265 * n_v * spread * spread);
}

// A bump may send a ray into its own mesh.
vec3 above(vec3 face_normal, vec3 direction) {
    return normalize(direction + face_normal * max(0.01 - dot(face_normal, direction), 0.0));
}

MirroredSurface surface_at(TracedPoint point, vec3 direction, out vec3 face_normal) {
    vec3 texture_color = filtered_map(point, COLOR_MAP_TEXEL).rgb * traced_vertex_color(point).rgb;
    vec3 color = traced_floats(point.instance + COLOR_TEXEL).rgb * texture_color;
    vec3 emission = exposure * traced_floats(point.instance + EMISSION_TEXEL).rgb * filtered_map(point, EMISSIVE_MAP_TEXEL).rgb;
    vec3 albedo = has_bits(point.header.y, UNLIT_SHAPE) ? vec3(0.0) : color;
    vec3 finish = traced_floats(point.instance + FINISH_TEXEL).xyz;
    face_normal = traced_face_normal(point);
    vec3 normal = traced_normal(point, face_normal);
    float side = dot(face_normal, direction) > 0.0 ? -1.0 : 1.0;
    face_normal *= side;
    return MirroredSurface(side * normal, albedo, emission + color - albedo, finish.x, finish.y, finish.z);
}

// Returns how often `sample_emitter` picks a point, per square metre across a ray that meets it.
float emitter_density(TracedPoint point, vec3 direction) {
    TracedSurface surface = traced_surface(point, vec3(0.0));
    float facing = -dot(surface.normal, direction);
    return facing > 0.0 || has_bits(point.header.y, DOUBLE_SIDED_SHAPE) ? surface.density / max(abs(facing), 1e-6) : 0.0;
}

// Returns the light that comes back along a ray but for `first_glow`, and in `a` whether it met nothing.
vec4 follow(vec3 origin, vec3 direction, float reach, float roughness, bool is_skinned, vec2 random, out float first_distance) {
    vec4 radiance = vec4(0.0);
    vec3 throughput = vec3(1.0);
    int hits = 0;
    first_distance = 0.0;
    smoothest_highlight = max(smoothest_highlight, min(2.0 * roughness, 0.7));
    while (hits < MOST_HITS) {
        TracedPoint point;
        vec4 texture_color;
        // A skinned surface may lie a little inside its own limbs.
        int sees = hits == 0 && is_skinned ? SEES_ALL_BUT_LIMBS : SEES_ALL;
        Crossing crossing = first_stop(origin, direction, reach, random.x, sees, false, point, texture_color);
        vec3 face_normal, tint = ray_tint;
        MirroredSurface surface = surface_at(point, direction, face_normal), on_screen;
        float distance = crossing.distance;
        bool is_hit = crossing.instance != 0, is_on_screen = march(origin, direction, random.y, distance, on_screen);
        if (hits++ == 0) first_distance = distance;
        if (!is_hit && !is_on_screen) {
            // The lit pass adds the sky for the first ray, with each pixel's own normal.
            if (hits == 1) radiance.a = luminance(tint);
            else radiance.rgb += throughput * tint * (ambient + (SKY ? sharp_sky(direction, 0.01 + 2.0 * roughness * roughness) : vec3(0.0)));
            distance = 0.0, throughput = vec3(0.0), face_normal = -direction;
            surface = MirroredSurface(-direction, vec3(0.0), vec3(0.0), MATTE, 0.0, 0.0);
        }
        vec3 position = origin + distance * direction;
        float margin = ray_margin(position);
        if (is_on_screen) {
            surface = on_screen, surface.normal = face_normal = normalize(on_screen.normal);
            margin += screen_texel_height(view_depth(position));
        } else {
            add_screen_detail(position, face_normal, surface);
        }
        float clear = FOG ? exp(-fog_density * distance) : 1.0;
        radiance.rgb += throughput * (1.0 - clear) * fog_color;
        throughput *= clear * tint;
        origin = position + margin * face_normal;
        if (hits == 1) {
            first_glow = throughput * surface.emission, surface.emission = vec3(0.0);
            float density = is_hit && !is_on_screen ? emitter_density(point, direction) : 0.0;
            first_glow_density = density * distance * distance;
        }
        if (AIMS_AT_EMITTER) return vec4(0.0);

        vec2 dfg = reflectance(-dot(surface.normal, direction), surface.roughness).xy;
        float dielectric = surface.dielectric_f0 > 0.0 ? surface.dielectric_f0 * dfg.x + dfg.y : 0.0;
        vec3 specular = mix(vec3(dielectric), surface.color * dfg.x + dfg.y, surface.metallic);
        vec3 diffuse = (1.0 - surface.metallic) * (1.0 - dielectric) * surface.color;
        // What is faint, or much blurred, takes the light around it in place of another ray. With no
        // probes that light is the sky's, which a metal indoors must not show.
        float sharpness = PROBES ? 1.0 - smoothstep(0.15, 0.4, surface.roughness) : traced_share(surface.roughness);
        float onward = sharpness * smoothstep(0.08, 0.2, luminance(throughput * specular));
        vec3 light = surface.emission + direct_radiance(position, origin, -direction, surface, random.x, is_hit || is_on_screen);
        light += (diffuse + (PROBES && hits == MOST_HITS ? 1.0 : 1.0 - onward) * specular) * light_around(position, surface.normal, -distance * direction);
        radiance.rgb += throughput * light;
        throughput *= onward * specular;
        roughness = max(roughness, surface.roughness);
        direction = above(face_normal, reflect(direction, surface.normal));
        if (onward == 0.0 || hits == MOST_HITS) break;
    }
    return radiance;
}

// Returns how the normal turns over a step of one texel. Of the two neighbours, the one that differs
// less is the likelier to be on the same surface.
vec3 turn_of_normal(Reflector here, ivec2 texel, ivec2 stride, ivec4 area) {
    vec3 least = vec3(2.0);
    for (int side = -1; side <= 1; side += 2) {
        Reflector other = unpack_reflector(texelFetch(reflectors, clamp(texel + side * stride, area.xy, area.xy + area.zw - 1), 0));
        vec3 turn = float(side) * (other.normal - here.normal);
        if (other.depth > 0.0 && dot(turn, turn) < dot(least, least)) least = turn;
    }
    return length(least) <= 2.0 * here.bend ? least : vec3(0.0);
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    ivec4 area = area_at(texel);
    Reflector here = unpack_reflector(texelFetch(reflectors, texel, 0));
    ViewRay view_ray = view_ray_in(area, gl_FragCoord.xy);
    vec3 point = view_ray.origin + here.depth * view_ray.direction, face_normal = normalize(here.face_normal);

    bool is_spread = ray_number > 0;
    vec4 random = is_spread ? fract(low_discrepancy(ray_number) + low_discrepancy(1 + hilbert_index(texel))) : vec4(0.5);
    vec4 noise = is_spread ? white_noise(ivec4(texel, ray_number, 0)) : vec4(0.5);
    // A ray from another part of the texel smooths the edges in a mirror.
    ViewRay jittered = view_ray_in(area, gl_FragCoord.xy + random.zw - 0.5);
    vec3 to_eye = -normalize(jittered.direction), aside = jittered.origin + here.depth * jittered.direction - point;
    float facing = max(dot(face_normal, to_eye), 0.1);
    aside -= to_eye * dot(face_normal, aside) / facing;
    aside += face_normal * max(-dot(face_normal, aside), 0.0);
    if (is_spread) {
        mat2x3 turns = mat2x3(turn_of_normal(here, texel, ivec2(1, 0), area), turn_of_normal(here, texel, ivec2(0, 1), area));
        here.normal = normalize(here.normal + turns * (random.zw - 0.5));
    }

    float alpha = here.roughness * here.roughness, n_v = dot(here.normal, to_eye);
    vec3 normal = normalize(here.normal + to_eye * max(0.01 - n_v, 0.0));
    float spread = max(ray_spread * alpha, 1e-6), reach = FAR;
    vec3 direction = reflect(-to_eye, visible_normal(normal, to_eye, spread, random.xy));
    vec3 origin = camera_position + point + aside;
    origin += face_normal * (ray_margin(origin) + 0.02 * texel_height_in(area, here.depth));
    float to_emitter = 0.0;
    if (AIMS_AT_EMITTER) {
        Emitter emitter = sample_emitter(vec3(random.x, noise.zw));
        to_emitter = max(distance(emitter.position, origin), 1e-9), direction = (emitter.position - origin) / to_emitter;
        reach = dot(emitter.normal, direction) < 0.0 && dot(face_normal, direction) > 0.01 ? 1.01 * to_emitter : 0.0;
    }
    vec2 dfg = reflectance(n_v, here.roughness).xy;
    float weight = is_spread ? unmasked(dot(normal, direction), alpha) / (dfg.x + dfg.y) : 1.0;
    float density = lobe_density(normal, to_eye, direction, spread), distance;
    direction = above(face_normal, direction);

    vec4 radiance = follow(origin, direction, reach, here.roughness, here.is_skinned, noise.xy, distance);
    float rival = area == reflection_areas[SHARP_LAYER] ? 0.0 : emitter_rays * first_glow_density;
    vec3 glow = min(first_glow, BRIGHTEST) * (rival > 0.0 ? density / (density + rival) : float(!AIMS_AT_EMITTER));
    if (AIMS_AT_EMITTER) glow *= float(abs(distance - to_emitter) < 1e-3 * to_emitter + ray_margin(origin));
    radiance = weight * clamp(radiance + vec4(glow, 0.0), 0.0, BRIGHTEST);
    vec4 before = texelFetch(last_mean, texel, 0);
    radiance.rgb *= min(max(brightest_ray, 4.0 * luminance(before.rgb)) / max(luminance(radiance.rgb), 1e-9), 1.0);
    mean = AIMS_AT_EMITTER ? ray_share * radiance : ray_share < 1.0 ? mix(before, radiance, ray_share) : radiance;
    distance = clamp(distance, 1e-9, 1e3 * here.depth);
    first_hit = vec4(point + distance * direction, distance);
}
