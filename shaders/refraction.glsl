// The light that comes through glass: from the scene behind it, and from lights behind rough glass.
#include "reflectance.glsl"
#include "transmittance.glsl"

uniform sampler2D glass_backdrop;  // only with TRANSMISSION: see backdrop.frag

const int BLUR_TAPS = 8;
const float WIDEST_BLUR = 0.12;  // of the view's height: the blur's radius at a roughness of 1

// The nearer the index of refraction is to the air's, the less a rough surface spreads light.
float transmitted_roughness(Surface surface) {
    return min(surface.roughness * sqrt(max(3.0 - 3.0 / surface.ior, 0.0)), 1.0);
}

vec3 transmitted_share(Surface surface) {
    float n_v = dot(surface.normal, surface.to_eye);
    vec2 dfg = reflectance(n_v, surface.roughness).xy;
    float share = 1.0 - surface.specular_strength * brightest(surface.dielectric_f0 * dfg.x + dfg.y);
    if (SHEEN) share *= under_sheen(surface, n_v);
    if (CLEARCOAT) share *= 1.0 - clearcoat_fresnel(surface);
    return share * glass_transmittance(surface);
}

// Returns where on screen, from 0 to 1, the refracted ray leaves the mesh. A thin wall bends nothing.
vec2 exit_on_screen(Surface surface) {
    if (!VOLUME) return gl_FragCoord.xy / screen_size;
    vec3 ray = unit(refract(-surface.to_eye, surface.normal, 1.0 / surface.ior));
    vec3 exit = surface.position + path_inside(surface) * ray - camera_position;
    vec2 aside = vec2(dot(exit, camera_right) / dot(camera_right, camera_right), dot(exit, camera_up) / dot(camera_up, camera_up));
    return 0.5 + 0.5 * aside / (ORTHOGRAPHIC ? 1.0 : max(dot(exit, camera_forward), 1e-6));
}

vec3 scene_behind(Surface surface) {
    vec2 at = exit_on_screen(surface);
    float roughness = transmitted_roughness(surface);
    float radius = WIDEST_BLUR * screen_size.y * roughness * roughness;  // in pixels
    float level = log2(max(radius, 1.0));
    vec4 sum = vec4(0.0);
    for (int i = 0; i < BLUR_TAPS; i++) {
        float angle = 2.39996323 * float(i), reach = radius * sqrt((float(i) + 0.5) / float(BLUR_TAPS));
        sum += textureLod(glass_backdrop, at + reach * vec2(cos(angle), sin(angle)) / screen_size, level);
    }
    // Where something in front hides what is behind, ever wider surroundings stand in for it.
    sum += 1e-2 * textureLod(glass_backdrop, at, level + 2.0) + 1e-4 * textureLod(glass_backdrop, at, level + 4.0);
    sum += 1e-6 * textureLod(glass_backdrop, at, level + 7.0);
    return sum.rgb / max(sum.a, 1e-12);
}

// Returns the highlight of a light behind the surface, which is that of its mirror image in front.
vec3 transmitted_highlight(Surface surface, vec3 to_light) {
    vec3 mirrored = reflect(to_light, surface.normal);
    float facing = max(dot(surface.normal, mirrored), 0.0);
    float lobe = microfacets(surface.normal, surface.to_eye, unit(mirrored + surface.to_eye), facing, transmitted_roughness(surface));
    return facing * lobe * transmitted_share(surface);
}
