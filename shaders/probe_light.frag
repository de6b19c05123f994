// Looks the probes up for the surfaces in view, at a fraction of the view's size.
#include "depth_geometry.glsl"
#include "probe_irradiance.glsl"

out uvec4 pixel;

// Texels take the nearest and the furthest of four depths in turn, as on a chessboard. Then both a
// thin post and the wall between two posts have texels of their own.
int chosen_corner(ivec2 texel) {
    bool wants_nearest = ((texel.x ^ texel.y) & 1) == 0;
    int chosen = -1;
    float best = -2.0;
    for (int corner = 0; corner < 4; corner++) {
        float depth = texelFetch(prepass_depth, prepass_texel(texel, corner), 0).r, score = wants_nearest ? -depth : depth;
        if (depth < 1.0 && score > best) {
            best = score;
            chosen = corner;
        }
    }
    return chosen;
}

void main() {
    int corner = chosen_corner(ivec2(gl_FragCoord.xy));
    pixel = uvec4(0u);
    if (corner < 0) return;
    ivec2 here = prepass_texel(ivec2(gl_FragCoord.xy), corner);
    vec3 point = point_at(here), position = camera_position + point;
    Irradiance irradiance = probe_irradiance(position, normal_at(here, point), probe_level(position));
    irradiance.corner = corner;
    pixel = pack_irradiance(irradiance);
}
