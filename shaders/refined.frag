// Adds to the live picture what refining added to an earlier one: see engine/app/refining/blend.py.

const float GAIN_RANGE = 2.55;

uniform sampler2D live;
uniform sampler2D refined;
uniform sampler2D reference;  // the live picture of the moment that was refined
uniform sampler2D cells;  // a gain for the live picture, and in alpha the refined one's weight
uniform bool is_flipped;  // all four, and the target, are stored top row first

in vec2 screen;
out vec4 color;

void main() {
    vec2 at = is_flipped ? vec2(screen.x, 1.0 - screen.y) : screen;
    ivec2 texel = ivec2(at * vec2(textureSize(live, 0)));
    vec3 now = texelFetch(live, texel, 0).rgb;
    vec3 added = texelFetch(refined, texel, 0).rgb - texelFetch(reference, texel, 0).rgb;
    vec4 cell = texture(cells, at);
    color = vec4(mix(GAIN_RANGE * cell.rgb * now, now + added, cell.a), 1.0);
}
