// Copies bounce light into the reflections' texture, so that see-through meshes need one sampler for both.
uniform usampler2D indirect_irradiance;

out uvec4 pixel;

void main() {
    pixel = texelFetch(indirect_irradiance, ivec2(gl_FragCoord.xy), 0);
}
