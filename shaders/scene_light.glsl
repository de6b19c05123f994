// Reads the HDR target. Its alpha is 0 where there is only the background colour.

uniform sampler2D scene;
uniform sampler2DMS scene_samples;  // read in place of `scene` with MSAA
uniform int sample_count;

vec4 scene_sample(vec2 screen, int index) {
    if (!MULTISAMPLED) return textureLod(scene, screen, 0.0);
    ivec2 size = textureSize(scene_samples);
    return texelFetch(scene_samples, min(ivec2(screen * vec2(size)), size - 1), index);
}
