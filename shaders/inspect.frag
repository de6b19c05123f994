// The views other than "lit". They are written as they are, with no tone mapping or encoding.
#include "clusters.glsl"
#include "shadows.glsl"
#include "surface.glsl"

uniform float farthest;

out vec4 pixel;

vec3 hue(float turn) {
    return clamp(abs(fract(turn + vec3(0.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0, 0.0, 1.0);
}

bool reaches(Arrival arrival) {
    return arrival.falloff * arrival.cone > 0.0;
}

float least_visible(Surface surface, LampWalk walk) {
    float least = 1.0;
    for (int sun = 0; sun < sun_count; sun++) {
        if (light_first_tile(sun) < 0.0) continue;
        bool faces = dot(surface.normal, light_back(sun)) > 0.0;
        least = min(least, faces ? sun_visible(sun, surface.position, surface.normal, bulge) : 0.0);
    }
    while (next_lamp(walk)) {
        int lamp = walk.light;
        Arrival arrival = lamp_arrival(lamp, surface.position);
        if (light_first_tile(lamp) < 0.0 || !reaches(arrival)) continue;
        bool faces = dot(surface.normal, arrival.to_light) > 0.0;
        least = min(least, faces ? lamp_visible(lamp, surface.position, surface.normal, bulge) : 0.0);
    }
    return least;
}

// A colour for each cascade of the first shadowed sun: red, yellow, green, cyan, blue, magenta.
vec3 cascade_tint(Surface surface) {
    for (int sun = 0; sun < sun_count; sun++) {
        if (light_first_tile(sun) < 0.0) continue;
        return mix(hue(float(cascade_at(sun, cascade_level(surface.position))) / 6.0), vec3(1.0), 0.3);
    }
    return vec3(0.7);
}

// The lights that the pixel pays for: black for none, then blue for 1 up to red for 64.
vec3 light_count_tint(LampWalk walk) {
    int count = sun_count;
    while (next_lamp(walk)) count++;
    return count == 0 ? vec3(0.0) : hue(max(1.0 - log2(float(count)) / 6.0, 0.0) * 2.0 / 3.0);
}

void main() {
    Surface surface = surface_here();
    float depth = depth_of(surface.position);
    LampWalk walk = lamps_at(gl_FragCoord.xy / screen_size, depth);
    vec3 color = mix(surface.color, vec3(1.0), 0.5);  // the wireframe's
    if (SHADOW_VIEW) color = vec3(PHONG || PBR ? least_visible(surface, walk) : 1.0);
    if (NORMALS_VIEW) color = 0.5 + 0.5 * surface.normal;
    if (DEPTH_VIEW) color = vec3(log(depth / eye_near) / log(max(farthest / eye_near, 2.0)));
    if (CASCADES_VIEW) color = cascade_tint(surface) * mix(0.4, 1.0, least_visible(surface, walk));
    if (LIGHT_COUNT_VIEW) color = light_count_tint(walk);
    pixel = vec4(color, surface.coverage);
}
