// Waves as a sum of sines. The long ones move the vertices, and all of them tilt the normal.

uniform float height = 0.1;  // of the longest wave, in metres
uniform vec3 crest_color = vec3(0.1, 0.62, 0.6);

// Returns the surface's height at a place, then its slope along x and along z.
vec3 waves(vec2 place, int count) {
    vec3 sum = vec3(0.0);
    float amplitude = height, frequency = 0.9;
    for (int wave = 0; wave < count; wave++) {
        vec2 direction = vec2(sin(2.4 * float(wave) + 0.5), cos(2.4 * float(wave) + 0.5));
        float phase = frequency * dot(direction, place + 0.6 * sum.yz) - 0.5 * sqrt(9.8 * frequency) * time;
        sum += amplitude * vec3(sin(phase), frequency * cos(phase) * direction);
        amplitude *= 0.68;
        frequency *= 1.33;
    }
    return sum;
}

void vertex(inout Vertex v) {
    v.position.y += waves(v.position.xz, 4).x;
}

void material(inout Surface s) {
    vec3 wave = waves(s.position.xz, 14);
    float calm = 1.0 / (1.0 + 2.0 * length(fwidth(s.position)));  // distant ripples would sparkle
    s.normal = vec3(-wave.y * calm, 1.0, -wave.z * calm);
    s.color = mix(s.color, from_srgb(crest_color), smoothstep(-1.5, 3.0, wave.x / height) * calm);
}
