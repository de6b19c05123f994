#include "maps.glsl"

void main() {
    if (MASKED && solid_at(uv_for(COLOR_MAP_INDEX)) == 0.0) discard;
}
