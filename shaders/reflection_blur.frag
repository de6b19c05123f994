// One step of an a-trous blur over a reflector's lobe.
//
// A neighbour counts as far as the point that its ray hit lies in this texel's own lobe. So the
// blur stretches at a grazing angle, follows curves, and vanishes where two meshes touch.
#include "reflector.glsl"
#include "sampling.glsl"

uniform usampler2D reflectors;
uniform sampler2D reflection_hits;
uniform sampler2D unblurred;
uniform int blur_step;  // in texels
uniform float blur_width;  // as a share of the lobe's
uniform float speck_damping;
uniform float bend_share;  // of the turn of the normal across a texel, by which the lobe is widened

out vec4 pixel;

const float CURVED_DAMPING = 4.0;  // times that of a flat surface

float damping;

// Returns a texel's weight for its brightness. A lone ray that finds a lamp then makes no speck.
float damped(vec4 light) {
    return 1.0 / (1.0 + damping * luminance(light.rgb));
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    ivec4 area = area_at(texel);
    Reflector here = unpack_reflector(texelFetch(reflectors, texel, 0));
    ViewRay view_ray = view_ray_in(area, gl_FragCoord.xy);
    vec3 point = view_ray.origin + here.depth * view_ray.direction, to_eye = -normalize(view_ray.direction);
    float alpha = max(blur_width * here.roughness * here.roughness, 1e-5);
    // A tight curve squeezes a wide view into a texel, and one ray through that would sparkle.
    float curved = smoothstep(0.01, 0.06, here.bend);
    alpha = max(alpha, curved * bend_share * here.bend);
    damping = speck_damping * mix(1.0, CURVED_DAMPING, curved);
    float apart = float(blur_step) * texel_height_in(area, here.depth), own_reach = texelFetch(reflection_hits, texel, 0).w;
    pixel = texelFetch(unblurred, texel, 0);
    float total = damped(pixel);
    pixel *= total;
    for (int i = 0; i < 9; i++) {
        if (i == 4) continue;
        ivec2 other = clamp(texel + blur_step * (ivec2(i % 3, i / 3) - 1), area.xy, area.xy + area.zw - 1);
        vec4 hit = texelFetch(reflection_hits, other, 0);
        vec3 way = hit.xyz - point, halfway = to_eye + way * inversesqrt(max(dot(way, way), 1e-20));
        float height = dot(halfway, here.normal);
        vec3 slope = halfway - height * here.normal;
        // What this texel's ray hit hides a further hit, unless the lobe is wide enough to pass it.
        float to_pass = 0.5 * apart * max(1.0 / own_reach - 1.0 / max(hit.w, 1e-9), 0.0);
        float outside = min((length(slope) / max(height, 1e-9) + to_pass) / alpha, 6.0);
        float weight = hit.w > 0.0 && outside < 6.0 ? exp(-outside * outside) * ((i & 1) == 1 ? 0.5 : 0.25) : 0.0;
        vec4 light = weight > 0.0 ? texelFetch(unblurred, other, 0) : vec4(0.0);
        weight *= damped(light);
        pixel += weight * light;
        total += weight;
    }
    pixel /= total;
}
