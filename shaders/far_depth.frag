// Rewrites the far range's depths as the view's own matrix would have stored them.
#include "eye.glsl"

uniform sampler2D far_range_depth;
uniform float view_near;  // `camera_near` is the far range's

void main() {
    float stored = texelFetch(far_range_depth, ivec2(gl_FragCoord.xy), 0).r;
    float in_view = (1.0 - view_near / linear_depth(stored)) / (1.0 - view_near / camera_far);
    gl_FragDepth = stored < 1.0 ? min(in_view, 0.9999999) : 1.0;
}
