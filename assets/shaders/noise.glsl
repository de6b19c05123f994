// Value noise, for the other shaders here to include.

float hash(vec3 cell) {
    uvec3 bits = uvec3(ivec3(cell)) * uvec3(73856093u, 19349663u, 83492791u);
    uint mixed = (bits.x ^ bits.y ^ bits.z) * 2654435761u;
    return float((mixed ^ mixed >> 15) * 2246822519u >> 8) / 16777216.0;
}

// Returns a value from 0 to 1 that changes smoothly over about one unit.
float noise(vec3 at) {
    vec3 cell = floor(at), share = smoothstep(0.0, 1.0, at - cell);
    vec2 to = vec2(0.0, 1.0);
    vec4 near = vec4(hash(cell), hash(cell + to.yxx), hash(cell + to.xyx), hash(cell + to.yyx));
    vec4 far = vec4(hash(cell + to.xxy), hash(cell + to.yxy), hash(cell + to.xyy), hash(cell + 1.0));
    vec4 corners = mix(near, far, share.z);
    vec2 sides = mix(corners.xy, corners.zw, share.y);
    return mix(sides.x, sides.y, share.x);
}
