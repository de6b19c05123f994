// Spherical harmonics up to the second band, as plain polynomials of a direction.

// A harmonic's squared norm, times its band's share of a cosine lobe (Ramamoorthi and Hanrahan).
// With these, the mean of radiance times a harmonic gives irradiance over pi.
const float HARMONIC_SCALES[HARMONICS] = float[](1.0, 2.0, 2.0, 2.0, 3.75, 3.75, 3.75, 0.3125, 0.9375);

float harmonic(int index, vec3 d) {
    vec3 band = index < 4 ? d : index < 7 ? d * d.yzx : vec3(3.0 * d.z * d.z - dot(d, d), d.x * d.x - d.y * d.y, 0.0);
    int member = (index + 2) % 3;
    return index == 0 ? 1.0 : member == 0 ? band.x : member == 1 ? band.y : band.z;
}
