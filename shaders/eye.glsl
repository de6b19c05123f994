// The camera. Like every position in these shaders, its own is relative to an origin near it.
uniform vec3 eye_position;
uniform vec3 eye_forward;
uniform vec3 eye_right;  // to the edge of the view, at depth 1
uniform vec3 eye_up;
uniform float eye_near;
uniform float eye_far;
uniform vec2 screen_size;

float depth_of(vec3 position) {
    return dot(position - eye_position, eye_forward);
}

// From the eye to depth 1, through a point of the screen that runs from 0 to 1.
vec3 ray_through(vec2 screen) {
    return eye_forward + eye_right * (2.0 * screen.x - 1.0) + eye_up * (2.0 * screen.y - 1.0);
}
