// The debug views, which are all but "lit". They get no tone mapping or sRGB encoding.
#include "surface_hooks.glsl"
#include "clusters.glsl"
#include "shadows.glsl"
#include "surface.glsl"

uniform float farthest;

out vec4 pixel;

Surface surface;
float min_visibility = 1.0;
int cascade = -1;  // of a shadowed sun
int lights_visited = 0;

vec3 hue(float turn) {
    return clamp(abs(fract(turn + vec3(0.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0, 0.0, 1.0);
}

void visit(Light light) {
    LightSample incoming = sample_light(light, surface.position);
    bool reaches = incoming.falloff * incoming.cone > 0.0;
    lights_visited += int(reaches || !may_have(light, UNROLLED_FEATURE));
    if (!reaches || !has_shadow(light)) return;
    bool faces = dot(surface.mesh_normal, incoming.to_light) > 0.0;
    float visibility = faces ? dot(shadow_visibility(light, surface.position, surface.mesh_normal, bulge), vec3(1.0 / 3.0)) : 0.0;
    min_visibility = min(min_visibility, visibility);
    if (may_have(light, SUN_FEATURE)) cascade = cascade_at(light, cascade_level(surface.position));
}

// Red, yellow, green, cyan, blue and magenta, from the nearest; then the same again.
vec3 cascade_tint() {
    return cascade < 0 ? vec3(0.7) : mix(hue(float(cascade) / 6.0), vec3(1.0), 0.3);
}

// Black for none, then blue for 1 up to red for 64.
vec3 light_count_tint() {
    if (lights_visited == 0) return vec3(0.0);
    return hue(max(1.0 - log2(float(lights_visited)) / 6.0, 0.0) * 2.0 / 3.0);
}

void main() {
    surface = evaluate_surface();
    if ((MASKED || BLENDED) && surface.coverage == 0.0) discard;
    float depth = view_depth(surface.position);
    visit_lights(cluster_at(gl_FragCoord.xy / screen_size, depth));
    vec3 color = mix(surface.color, vec3(1.0), 0.5);  // the wireframe's
    if (SHADOW_VIEW) color = vec3(min_visibility);
    if (NORMALS_VIEW) color = 0.5 + 0.5 * surface.normal;
    if (DEPTH_VIEW) color = vec3(log(depth / camera_near) / log(max(farthest / camera_near, 2.0)));
    if (CASCADES_VIEW) color = cascade_tint() * mix(0.4, 1.0, min_visibility);
    if (LIGHT_COUNT_VIEW) color = light_count_tint();
    pixel = vec4(color, MASKED ? surface.coverage : 1.0);
}
