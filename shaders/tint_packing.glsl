// Keeps a transmittance in a 24-bit depth: 22 bits of its square root, and two for rounding.

const vec3 TINT_LEVELS = vec3(127.0, 255.0, 127.0);

float pack_tint(vec3 tint) {
    ivec3 levels = ivec3(sqrt(clamp(tint, 0.0, 1.0)) * TINT_LEVELS + 0.5);
    return (float(levels.r << 15 | levels.g << 7 | levels.b) + 0.5) / 4194304.0;
}

vec3 unpack_tint(float stored) {
    int bits = int(stored * 4194304.0);
    vec3 root = vec3(bits >> 15, bits >> 7 & 255, bits & 127) / TINT_LEVELS;
    return root * root;
}
