// Adds up the phases of each probe. Nothing older than one round of them is left in the result.

uniform sampler2D probe_phases;

out vec4 pixel;

void main() {
    pixel = vec4(0.0);
    for (int phase = 0; phase < PROBE_PHASES; phase++) {
        pixel += texelFetch(probe_phases, ivec2(gl_FragCoord.xy) + ivec2(0, phase * HARMONICS), 0);
    }
}
