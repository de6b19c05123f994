// Random numbers and directions for Monte Carlo estimates.

const float TAU = 6.28318531;
const float GOLDEN_FRACTION = 0.618033989;

float luminance(vec3 color) {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

vec4 as_fractions(uvec4 bits) {
    return vec4(ivec4(bits >> 8u)) / 16777216.0;
}

// Returns four independent numbers from 0 to 1. It is the pcg4d hash of Jarzynski and Olano.
vec4 white_noise(ivec4 seed) {
    uvec4 v = uvec4(seed) * 1664525u + 1013904223u;
    for (int i = 0; i < 2; i++) {
        v.x += v.y * v.w;
        v.y += v.z * v.x;
        v.z += v.x * v.y;
        v.w += v.y * v.z;
        if (i == 0) v ^= v >> 16u;
    }
    return as_fractions(v);
}

// Returns a point of a low-discrepancy sequence. x and y are the R2 sequence, and z and w step by
// the golden and the silver ratio. Integers keep it exact at any index.
vec4 low_discrepancy(int index) {
    return as_fractions(uint(index) * uvec4(3242174889u, 2447445414u, 2654435769u, 1779033704u));
}

// Returns a texel's place along a Hilbert curve through its block of 64 by 64. Texels that are near
// each other are mostly near on the curve too.
int hilbert_index(ivec2 texel) {
    int index = 0;
    for (int side = 32; side > 0; side /= 2) {
        ivec2 quadrant = sign(texel & side);
        index += side * side * (3 * quadrant.x ^ quadrant.y);
        if (quadrant.y == 0) texel = quadrant.x == 1 ? 63 - texel.yx : texel.yx;
    }
    return index;
}

// Returns the direction at `cosine` to `axis`, `turns` of the way round it.
vec3 direction_about(vec3 axis, float cosine, float turns) {
    float side = axis.z < 0.0 ? -1.0 : 1.0;
    vec3 mirror = axis + vec3(0.0, 0.0, side);  // the reflection along this takes the Z axis to `axis`
    float sine = sqrt(max(1.0 - cosine * cosine, 0.0));
    vec3 local = vec3(sine * cos(TAU * turns), sine * sin(TAU * turns), -side * cosine);
    return local - mirror * dot(mirror, local) / (1.0 + abs(axis.z));
}

// Returns a direction round `normal`, with a density of its cosine over pi.
vec3 cosine_direction(vec3 normal, vec2 random) {
    return direction_about(normal, sqrt(1.0 - random.x), random.y);
}

// Reservoir sampling: returns whether to keep a candidate in place of those before it. `total` is
// the sum of their weights. `random` is stretched, so that it serves for the next candidate too.
bool is_chosen(float weight, inout float total, inout float random) {
    total += weight;
    float share = weight / max(total, 1e-30);
    bool chosen = random < share;
    random = min(chosen ? random / share : (random - share) / (1.0 - share), 0.999999);
    return chosen;
}
