// Chooses the point of the depth prepass that a texel of the final gather stands for.
#include "depth_geometry.glsl"
#include "irradiance_texel.glsl"

const float EDGE = 1.05;  // the ratio of depths at which four texels show more than one surface

// At an edge, texels take the nearest and the furthest of four depths in turn, as on a chessboard.
// Then both a thin post and the wall between two posts have texels of their own.
// It returns -1 where there is no surface.
int chosen_corner(ivec2 texel) {
    int nearest = -1, furthest = -1;
    float least = 1.0, most = -1.0;
    for (int corner = 0; corner < 4; corner++) {
        float depth = texelFetch(prepass_depth, prepass_texel(texel, corner), 0).r;
        nearest = depth < least ? corner : nearest;
        furthest = depth > most && depth < 1.0 ? corner : furthest;
        least = min(least, depth);
        most = depth < 1.0 ? max(most, depth) : most;
    }
    if (shows_a_mesh(prepass_texel(texel, 0)) && linear_depth(most) < EDGE * linear_depth(least)) return 0;
    return ((texel.x ^ texel.y) & 1) == 0 ? nearest : furthest;
}
