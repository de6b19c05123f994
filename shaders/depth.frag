// Depth only, for shadow maps and the prepass. It discards what an alpha mask cuts out.
#include "maps.glsl"

void main() {
    if (MASKED && alpha_test(uv_for(COLOR_MAP_INDEX)) == 0.0) discard;
}
