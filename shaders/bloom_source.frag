// Fills bloom's source.
#include "bloom_source.glsl"

out vec4 pixel;

void main() {
    pixel = vec4(light_to_bloom(), 0.0);
}
