// The editor's grid, on a plane through the origin, with premultiplied alpha.
#include "eye.glsl"

uniform sampler2D scene_depth;
uniform mat3 plane;      // its columns are the plane's two axes and its normal
uniform vec3 eye;        // along those, less a whole number of the widest cells
uniform vec2 axes;       // where the world's axes cross the plane, relative to the camera
uniform vec3 first_color;
uniform vec3 second_color;
uniform float cell;      // the side of the finest cells, in metres
uniform float fineness;  // how strongly those are drawn, from 0 to 1

in vec2 screen;
out vec4 pixel;

// Returns how much of a pixel is on a line. Cells too small to see fade out.
float lines(vec2 at, vec2 footprint, float side) {
    vec2 pixels = abs(fract(at / side + 0.5) - 0.5) * side / footprint;
    vec2 cover = clamp(1.0 - pixels, 0.0, 1.0);
    return max(cover.x, cover.y) * smoothstep(2.0, 12.0, side / max(footprint.x, footprint.y));
}

void main() {
    ViewRay ray = view_ray_through(screen);
    vec3 start = ray.origin * plane, direction = ray.direction * plane;
    float slope = abs(direction.z) < 1e-6 ? 1e-6 : direction.z;
    float depth = -(eye.z + start.z) / slope;
    vec2 offset = start.xy + depth * direction.xy;
    vec2 footprint = max(fwidth(offset), 1e-9);

    vec2 at = eye.xy + offset;
    float alpha = 0.16 * fineness * lines(at, footprint, cell);
    alpha = max(alpha, mix(0.16, 0.34, fineness) * lines(at, footprint, 10.0 * cell));
    alpha = max(alpha, 0.34 * lines(at, footprint, 100.0 * cell));
    pixel = vec4(vec3(0.75), 1.0) * alpha;
    vec2 on_axis = 0.8 * clamp(1.2 - abs(offset - axes) / footprint, 0.0, 1.0);
    pixel = mix(pixel, vec4(first_color, 1.0), on_axis.y);
    pixel = mix(pixel, vec4(second_color, 1.0), on_axis.x);

    // A floor that lies in the plane hides it, whatever the rounding and the samples of a pixel.
    float stored = texture(scene_depth, screen).r;
    float pixels_a_texel = 1.0 / (fwidth(screen.y) * float(textureSize(scene_depth, 0).y));
    float margin = (1.0 + pixels_a_texel) * fwidth(depth) + 0.002 * abs(depth) + 0.002;
    bool is_hidden = stored < 1.0 && linear_depth(stored) < depth + margin;
    float towards_horizon = smoothstep(0.0, 0.12, abs(slope) / length(direction));
    pixel *= is_hidden || depth <= camera_near ? 0.0 : towards_horizon;
}
