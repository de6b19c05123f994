// Writes the far depth where there is a reflector, so that later draws skip all other texels.
uniform usampler2D reflectors;

void main() {
    gl_FragDepth = float(texelFetch(reflectors, ivec2(gl_FragCoord.xy), 0).x != 0u);
}
