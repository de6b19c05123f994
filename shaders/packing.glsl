// Packs colours and directions into 32 bits each, so that one texel holds a whole record.
// Unpacking multiplies by reciprocals, since a software rasteriser divides even by a constant.

// RGB9E5: three 9-bit mantissas with one exponent. It holds light from 1e-7 to 6e4.
uint pack_light(vec3 light) {
    light = clamp(light, 0.0, 6e4);
    float peak = max(max(light.r, light.g), max(light.b, exp2(-16.0)));
    uint exponent = (floatBitsToUint(peak * (513.0 / 512.0)) >> 23u) - 111u;
    uvec3 mantissas = uvec3(light * uintBitsToFloat((151u - exponent) << 23u) + 0.5);
    return mantissas.r | mantissas.g << 9u | mantissas.b << 18u | exponent << 27u;
}

vec3 unpack_light(uint bits) {
    return vec3(ivec3(uvec3(bits, bits >> 9u, bits >> 18u) & 511u)) * uintBitsToFloat(((bits >> 27u) + 103u) << 23u);
}

// Four numbers from 0 to 1, a byte each.
uint pack_fractions(vec4 fractions) {
    uvec4 bytes = uvec4(clamp(fractions, 0.0, 1.0) * 255.0 + 0.5) << uvec4(0u, 8u, 16u, 24u);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}

vec4 unpack_fractions(uint bits) {
    return vec4(ivec4(uvec4(bits) >> uvec4(0u, 8u, 16u, 24u) & 255u)) * (1.0 / 255.0);
}

// Three signed 10-bit numbers, each from -1 to 1. Unpacking needs no square root.
uint pack_direction(vec3 direction) {
    uvec3 parts = uvec3(clamp(direction, -1.0, 1.0) * 511.0 + 511.5);
    return parts.x | parts.y << 10u | parts.z << 20u;
}

vec3 unpack_direction(uint bits) {
    return vec3(ivec3(uvec3(bits, bits >> 10u, bits >> 20u) & 1023u) - 511) * (1.0 / 511.0);
}
