// Averages an effect's staggered samples. Halving the outer rows and columns of a 5x5 block gives
// each of the 4x4 starting places the same weight.
#include "half_size.glsl"

uniform sampler2D grainy;

out vec4 pixel;

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy), last = textureSize(grainy, 0) - 1;
    float depth = texelFetch(grainy, here, 0).a;
    vec4 sum = vec4(0.0);
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            vec4 texel = texelFetch(grainy, clamp(here + ivec2(x, y), ivec2(0), last), 0);
            float weight = (abs(x) == 2 ? 0.5 : 1.0) * (abs(y) == 2 ? 0.5 : 1.0);
            sum += vec4(texel.rgb, 1.0) * weight * depth_likeness(depth, texel.a);
        }
    }
    pixel = vec4(sum.rgb / sum.a, depth);
}
