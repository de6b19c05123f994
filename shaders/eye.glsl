// The camera. Like every position in these shaders, its own is relative to an origin near it.

uniform vec3 eye_position;
uniform vec3 eye_forward;
uniform vec3 eye_right;  // to the edge of the view, at depth 1
uniform vec3 eye_up;
uniform float eye_near;
uniform float eye_far;
uniform vec2 screen_size;

// A line of sight is at `start + depth * step`, from the eye.
struct Sight {
    vec3 start;
    vec3 step;
};

// Through a point of the screen that runs from 0 to 1.
Sight sight_through(vec2 screen) {
    vec3 aside = eye_right * (2.0 * screen.x - 1.0) + eye_up * (2.0 * screen.y - 1.0);
    if (ORTHOGRAPHIC) return Sight(aside, eye_forward);
    return Sight(vec3(0.0), eye_forward + aside);
}

float depth_of(vec3 position) {
    return dot(position - eye_position, eye_forward);
}

// From a point back along its line of sight.
vec3 way_to_eye(vec3 position) {
    return ORTHOGRAPHIC ? -eye_forward * depth_of(position) : eye_position - position;
}

// In metres, from what a depth buffer holds.
float unpacked_depth(float stored) {
    if (ORTHOGRAPHIC) return mix(eye_near, eye_far, stored);
    return eye_near / (1.0 - stored + stored * eye_near / eye_far);
}
