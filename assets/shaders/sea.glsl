// Calm water: two layers of ripples drift across each other.

uniform sampler2D ripples;  // a normal map

void material(inout Surface s) {
    vec2 wide = texture(ripples, 0.05 * s.position.xz + 0.006 * time).xy - 0.5;
    vec2 fine = texture(ripples, 0.17 * s.position.zx - 0.015 * time).xy - 0.5;
    vec2 slope = 0.3 * wide + 0.2 * fine;
    s.normal = vec3(slope.x, 1.0, slope.y);
}
