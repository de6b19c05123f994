// A figure of smoke: black within, glowing at its outline, and fraying towards the ground.
#include "noise.glsl"

uniform float solid = 1.0;  // 1 is whole, and 0 is gone

void material(inout Surface s) {
    float smoke = noise(vec3(9.0, 3.0, 9.0) * s.position - vec3(0.0, 2.5 * time, 0.0));
    float left = min(1.3 * s.position.y, 1.3) * solid - smoke;
    if (left <= 0.0) discard;
    float outline = pow(1.0 - abs(dot(normalize(s.normal), s.to_eye)), 2.5);
    s.color = vec3(0.0);
    s.emissive *= 0.03 + outline * (0.5 + smoke) + 1.0 - smoothstep(0.0, 0.1, left);
}
