// Keeps a share of a shadow map's texels that matches the mesh's opacity. The filter that reads
// the map then averages them.
in float opacity;

const float THRESHOLDS[4] = float[4](0.125, 0.625, 0.875, 0.375);

void main() {
    ivec2 corner = ivec2(gl_FragCoord.xy) & 1;
    if (opacity < THRESHOLDS[corner.x + 2 * corner.y]) discard;
}
