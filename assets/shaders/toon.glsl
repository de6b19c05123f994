// Light in flat bands, with a hard highlight and a bright rim.

uniform int bands = 3;
uniform float highlight = 0.5;
uniform float rim = 0.35;

vec3 light(Surface s, Light l) {
    float facing = dot(s.normal, l.direction);
    if (facing <= 0.0) return vec3(0.0);
    float level = facing * float(bands);
    float banded = (floor(level) + smoothstep(0.0, 0.03, fract(level))) / float(bands);
    float glint = smoothstep(0.985, 0.987, dot(s.normal, normalize(l.direction + s.to_eye)));
    float edge = smoothstep(0.66, 0.68, (1.0 - dot(s.normal, s.to_eye)) * pow(facing, 0.1));
    return l.color * (s.color * banded + highlight * glint + rim * edge);
}
