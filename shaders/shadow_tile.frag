// Shows one shadow map in the overlay: white near the light, dark far from it, and blue where
// nothing casts.
uniform sampler2D shadow_depths;
uniform vec3 tile;  // its corner and size, in texels
uniform float far_over_near;  // 0 unless in perspective

in vec2 screen;
out vec4 pixel;

void main() {
    float depth = texelFetch(shadow_depths, ivec2(tile.xy + screen * tile.z), 0).r;
    float away = far_over_near == 0.0 ? depth : -log(max(1.0 - depth, 1e-9)) / log(far_over_near);
    pixel = vec4(depth == 1.0 ? vec3(0.05, 0.08, 0.18) : vec3(1.0 - 0.85 * min(away, 1.0)), 1.0);
}
