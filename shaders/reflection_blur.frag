// One step of an a-trous blur over a reflector's lobe.
//
// A neighbour counts as far as the point that its ray hit lies in this texel's own lobe. So the
// blur stretches at a grazing angle, follows curves, and vanishes where two meshes touch.
#include "reflector.glsl"

uniform usampler2D reflectors;
uniform sampler2D reflection_hits;
uniform sampler2D unblurred;
uniform int blur_step;  // in texels
uniform float blur_width;  // as a share of the lobe's

out vec4 pixel;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    ivec4 area = area_at(texel);
    Reflector here = unpack_reflector(texelFetch(reflectors, texel, 0));
    ViewRay view_ray = view_ray_in(area, gl_FragCoord.xy);
    vec3 point = view_ray.origin + here.depth * view_ray.direction, to_eye = -normalize(view_ray.direction);
    float alpha = max(blur_width * here.roughness * here.roughness, 1e-5), total = 1.0;
    pixel = texelFetch(unblurred, texel, 0);
    for (int i = 0; i < 9; i++) {
        if (i == 4) continue;
        ivec2 other = clamp(texel + blur_step * (ivec2(i % 3, i / 3) - 1), area.xy, area.xy + area.zw - 1);
        vec4 hit = texelFetch(reflection_hits, other, 0);
        vec3 way = hit.xyz - point, halfway = to_eye + way * inversesqrt(max(dot(way, way), 1e-20));
        float height = dot(halfway, here.normal);
        vec3 slope = halfway - height * here.normal;
        float outside = dot(slope, slope) / max(height * height * alpha * alpha, 1e-20);
        float weight = hit.w * exp(-min(outside, 40.0)) * ((i & 1) == 1 ? 0.5 : 0.25);
        pixel += hit.w > 0.0 ? weight * texelFetch(unblurred, other, 0) : vec4(0.0);
        total += weight;
    }
    pixel /= total;
}
