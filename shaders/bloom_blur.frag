// One step down or up bloom's chain of ever smaller targets, with a 3x3 tent filter.

uniform sampler2D bloom_texture;
uniform float opacity;  // the result is blended by this over what the target held

in vec2 screen;
out vec4 pixel;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(bloom_texture, 0));
    vec3 sum = vec3(0.0);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float weight = float((2 - abs(x)) * (2 - abs(y))) / 16.0;
            sum += weight * textureLod(bloom_texture, screen + texel * vec2(x, y), 0.0).rgb;
        }
    }
    pixel = vec4(sum, 1.0) * opacity;
}
