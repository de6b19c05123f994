// A coarse picture of the light that fog scatters in front of each of 16 depths, as 4x4 tiles.
#include "fog.glsl"

const vec2 SLICE_TEXELS = vec2(64.0, 36.0);
const float LAST_SLICE = 15.0;

// Returns the first slice's depth, and the doublings from there to the last.
vec2 beam_depths() {
    float last = min(camera_far, 4.0 / fog_density);
    return ORTHOGRAPHIC ? vec2(last / 16.0, 4.0) : vec2(last / 512.0, 9.0);
}
