// Returns noise from 0 to 1 that is the same in each frame and differs between neighbouring pixels.
// It is the R2 sequence, whose steps are the inverse powers of the plastic number.
float pixel_noise() {
    return fract(dot(floor(gl_FragCoord.xy), vec2(0.754877666, 0.569840291)) + 0.5);
}
