// Fills bloom's source only where there is any, so that a query can tell whether there is.
#include "bloom_source.glsl"

out vec4 pixel;

void main() {
    pixel = vec4(light_to_bloom(), 0.0);
    if (pixel.rgb == vec3(0.0)) discard;
}
