// A bilateral blur that averages an effect's Bayer offsets. Halving the outer rows and columns of a
// 5x5 block gives each of the 4x4 offsets the same weight.
#include "half_size.glsl"

uniform sampler2D noisy;

out vec4 pixel;

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy), last = textureSize(noisy, 0) - 1;
    float depth = texelFetch(noisy, here, 0).a;
    vec4 sum = vec4(0.0);
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            vec4 texel = texelFetch(noisy, clamp(here + ivec2(x, y), ivec2(0), last), 0);
            float weight = (abs(x) == 2 ? 0.5 : 1.0) * (abs(y) == 2 ? 0.5 : 1.0);
            sum += vec4(texel.rgb, 1.0) * weight * depth_weight(depth, texel.a);
        }
    }
    pixel = vec4(sum.rgb / sum.a, depth);
}
