// From 0 to 1, the same each frame, and unlike at neighbouring pixels: the R2 sequence, whose
// steps are the inverse powers of the plastic number.
float pixel_noise() {
    return fract(dot(floor(gl_FragCoord.xy), vec2(0.754877666, 0.569840291)) + 0.5);
}
