// Reads the effects that were drawn at half size.
#include "eye.glsl"
#include "half_size.glsl"

uniform sampler2DArray half_size_effects;  // a layer for each: see engine/render/slots.py

// Returns a half-size effect at this pixel, by bilateral upsampling for a surface at this depth.
vec3 upsample(int layer, float depth) {
    ivec2 size = textureSize(half_size_effects, 0).xy;
    vec2 at = gl_FragCoord.xy / screen_size * vec2(size) - 0.5;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 corner = floor(at) + vec2(i & 1, i >> 1), bilinear = 1.001 - abs(at - corner);
        vec4 texel = texelFetch(half_size_effects, ivec3(clamp(ivec2(corner), ivec2(0), size - 1), layer), 0);
        float weight = depth_weight(min(depth, MAX_DEPTH), texel.a);
        sum += vec4(texel.rgb, 1.0) * bilinear.x * bilinear.y * weight;
    }
    return sum.rgb / sum.a;
}
