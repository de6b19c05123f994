// Spreads bins over the depths of one pixel's remainder: see engine/render/see_through/remainder.py.

const int BINS = 12;
const float MOST_ABSORBANCE = 10.0;  // what lies deeper in keeps the weight that it has here

// The scale is logarithmic, since the nearest surfaces show the most.
float distance_behind(float start, float depth) {
    return log(1.0 + 100.0 * max(depth / start - 1.0, 0.0));
}

// Returns the mean and the standard deviation of the distances, from the sums of their powers.
vec2 spread_of(vec3 moments) {
    vec2 means = moments.yz / max(moments.x, 1e-20);
    return vec2(means.x, sqrt(max(means.y - means.x * means.x, 0.0) + 1e-3));
}

// Returns a number from 0 to the last bin's. A surface is shared between the bins on either side.
float place_among_bins(float behind, vec2 spread) {
    float deviations = (behind - spread.x) / spread.y;
    return float(BINS - 1) * (0.5 + 0.5 * deviations * inversesqrt(deviations * deviations + 3.0));
}

uint weight_as_byte(float weight) {
    return uint(255.0 * sqrt(clamp(-log(max(weight, 1e-20)) / MOST_ABSORBANCE, 0.0, 1.0)) + 0.5);
}

// Each channel holds three bytes, which a float keeps exactly.
float bin_weight(uvec4 bytes, int bin) {
    float root = float((bytes[bin / 3] >> uint(8 * (bin % 3))) & 255u) / 255.0;
    return exp(-MOST_ABSORBANCE * root * root);
}
