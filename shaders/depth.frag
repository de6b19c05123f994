// Depth only, for shadow maps and the prepass. It discards what can be seen through.
#include "maps.glsl"

void main() {
    if ((MASKED || BLENDED) && alpha_test(uv_for(COLOR_MAP_INDEX)) == 0.0) discard;
}
