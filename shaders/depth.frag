in vec2 uv;
flat in float alpha_cutoff;

uniform sampler2D color_map;

void main() {
    // The finest level: averaged alpha would make thin wires vanish from a distant shadow.
    if (MASKED && textureLod(color_map, uv, 0.0).a < alpha_cutoff) discard;
}
