// One step of bloom's way down to a tiny picture, or back up: eight taps in a ring, and the middle.

uniform sampler2D glow;
uniform float share;  // in the result, the rest being what the target held

in vec2 screen;
out vec4 pixel;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(glow, 0));
    vec3 sum = vec3(0.0);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float weight = float((2 - abs(x)) * (2 - abs(y))) / 16.0;
            sum += weight * textureLod(glow, screen + texel * vec2(x, y), 0.0).rgb;
        }
    }
    pixel = vec4(sum, 1.0) * share;
}
