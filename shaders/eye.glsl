// The camera. Every position in these shaders, the camera's too, is relative to an origin near it.

uniform vec3 camera_position;
uniform vec3 camera_forward;
uniform vec3 camera_right;  // to the edge of the view, at depth 1
uniform vec3 camera_up;
uniform float camera_near;
uniform float camera_far;
uniform vec2 screen_size;

// The point at a view depth is `origin + depth * direction`, relative to the camera.
struct ViewRay {
    vec3 origin;
    vec3 direction;  // not of unit length: it advances one metre of depth
};

// Returns the ray through a point of the screen, which runs from 0 to 1.
ViewRay view_ray_through(vec2 screen) {
    vec3 aside = camera_right * (2.0 * screen.x - 1.0) + camera_up * (2.0 * screen.y - 1.0);
    if (ORTHOGRAPHIC) return ViewRay(aside, camera_forward);
    return ViewRay(vec3(0.0), camera_forward + aside);
}

float view_depth(vec3 position) {
    return dot(position - camera_position, camera_forward);
}

// Returns the vector from a point back along its view ray to the camera.
vec3 vector_to_camera(vec3 position) {
    return ORTHOGRAPHIC ? -camera_forward * view_depth(position) : camera_position - position;
}

// Converts a depth buffer's value to metres along the view.
float linear_depth(float stored) {
    if (ORTHOGRAPHIC) return mix(camera_near, camera_far, stored);
    return camera_near / (1.0 - stored + stored * (camera_near / camera_far));
}
