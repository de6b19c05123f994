// Moves a particle from its birth record to now, and places a corner of its quad. The quad faces
// the view, so all of it is at one depth. engine/world/particles/motion.py has the same motion.
#include "data.glsl"
#include "eye.glsl"

layout(location = POSITION_LOCATION) in vec2 corner;  // from -1 to 1
layout(location = SLOT_LOCATION) in uint row;

uniform mat4 clip_from_world;
uniform sampler2D particles;
uniform sampler2D emitters;
uniform sampler2D curves;
uniform float particle_time;
uniform vec2 drawn_depths;
uniform float view_near;  // `camera_near` may be the far range's

const int SIZES = 0, COLORS = 1, TINTS = 2;
const float LEAST_PIXELS = 2.0;  // a narrower quad would flicker, so it is drawn this wide and fainter
const float TAU = 6.28318531;

out vec3 world_position;
out vec2 in_quad;
flat out vec4 particle_color;
flat out vec4 frame_area;  // the middle of its frame in the image, and half of that frame's size
flat out float image_layer;
flat out float particle_depth;
flat out float fade_distance;
flat out float width;
flat out float covers;  // 0 if it adds its light
flat out float is_lit;

vec4 particle_texel(uint particle, int texel) {
    return texelFetch(particles, data_coordinate(PARTICLE_TEXELS * int(particle) + texel), 0);
}
#include <particle accessors>

vec4 emitter_texel(int emitter, int texel) {
    return texelFetch(emitters, data_coordinate(EMITTER_TEXELS * emitter + texel), 0);
}
#include <emitter accessors>

vec4 curve_key(int emitter, int curve, float key) {
    int last = int(emitter_key_counts(emitter)[curve]) - 1;
    return texelFetch(curves, data_coordinate(CURVE_KEYS * (3 * emitter + curve) + min(int(key), last)), 0);
}

vec4 over_life(int emitter, int curve, float life) {
    float key = life * (emitter_key_counts(emitter)[curve] - 1.0);
    return mix(curve_key(emitter, curve, key), curve_key(emitter, curve, key + 1.0), fract(key));
}

// Returns another number from 0 to 1, by the PCG hash (Jarzynski and Olano, 2020).
float next_random(inout uint state) {
    state = state * 747796405u + 2891336453u;
    uint word = (state >> (state >> 28u) + 4u ^ state) * 277803737u;
    return float((word >> 22u ^ word) >> 8u) / 16777216.0;
}

void move(int emitter, float age, out vec3 position, out vec3 velocity) {
    float t = particle_time - particle_since(row), x = emitter_drag(emitter) * t, large = max(x, 0.03);
    float share = x < 0.03 ? 0.5 + x * (x / 24.0 - 1.0 / 6.0) : (1.0 - (1.0 - exp(-large)) / large) / large;
    float coast = x < 0.03 ? t - x * t * share : t * (1.0 - exp(-large)) / large;
    vec3 acceleration = emitter_acceleration(emitter);
    position = particle_position(row) + particle_velocity(row) * coast + acceleration * (t * t * share);
    velocity = particle_velocity(row) * exp(-x) + acceleration * coast;

    vec3 shares = vec3(uvec3(uint(particle_random(row))) >> uvec3(0u, 8u, 16u) & 255u) / 256.0;
    vec3 frequencies = 0.7 + 1.3 * shares.yzx, angles = frequencies * age + TAU * shares;
    position += 0.5 * emitter_turbulence(emitter) * (sin(angles) - sin(TAU * shares));
    velocity += 0.5 * emitter_turbulence(emitter) * frequencies * cos(angles);
}

vec4 area_of_frame(int emitter, float age, float life, float random) {
    ivec2 sheet = ivec2(emitter_sheet(emitter));
    int count = sheet.x * sheet.y;
    float fps = emitter_fps(emitter);
    int frame = fps < 0.0 ? min(int(life * float(count)), count - 1) : int(mod(random * float(count) + fps * age, float(count)));
    return vec4(vec2(frame % sheet.x, frame / sheet.x) + 0.5, 0.5, 0.5) / vec4(sheet, sheet);
}

vec3 decoded(vec3 srgb) {
    return HDR ? mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), greaterThan(srgb, vec3(0.04045))) : srgb;
}

void main() {
    int emitter = int(particle_emitter(row));
    uint state = uint(particle_random(row));
    float age = max(particle_time - particle_born(row), 0.0), life = min(age / particle_lifetime(row), 1.0);
    vec3 centre, velocity;
    move(emitter, age, centre, velocity);
    particle_depth = view_depth(centre);

    width = over_life(emitter, SIZES, life).x * (1.0 - emitter_size_variation(emitter) * next_random(state));
    vec2 size = width * vec2(1.0, emitter_aspect(emitter));
    vec2 angles = emitter_angle(emitter), spins = emitter_spin(emitter);
    float angle = mix(angles.x, angles.y, next_random(state));
    angle += age * mix(spins.x, spins.y, next_random(state));
    mat2x3 view_axes = mat2x3(normalize(camera_right), normalize(camera_up));
    vec2 top = vec2(-sin(angle), cos(angle));
    if (emitter_stretch(emitter) > 0.0) {
        // Motion towards the camera shows too, away from the middle of the view.
        vec3 ray = -vector_to_camera(centre) / max(particle_depth, 1e-6);
        vec2 seen = (velocity - dot(velocity, camera_forward) * ray) * view_axes;
        top = length(seen) > 1e-6 ? normalize(seen) : vec2(0.0, 1.0);
        size.y += emitter_stretch(emitter) * length(seen);
    }
    float pixel = 2.0 * length(camera_up) * (ORTHOGRAPHIC ? 1.0 : particle_depth) / screen_size.y;
    vec2 drawn = max(size, max(LEAST_PIXELS * pixel, 1e-12));
    in_quad = corner;
    world_position = centre + view_axes * (mat2(top.y, -top.x, top) * (0.5 * drawn * corner));

    vec4 color = over_life(emitter, COLORS, life);
    vec4 tint = curve_key(emitter, TINTS, next_random(state) * emitter_key_counts(emitter)[TINTS]);
    float near_fade = clamp((particle_depth - view_near) / max(0.5 * width, 1e-6), 0.0, 1.0);
    particle_color.rgb = decoded(color.rgb) * decoded(tint.rgb) * emitter_intensity(emitter);
    particle_color.a = color.a * tint.a * near_fade * (size.x / drawn.x) * (size.y / drawn.y);
    frame_area = area_of_frame(emitter, age, life, next_random(state));
    image_layer = emitter_layer(emitter);
    fade_distance = emitter_fade_distance(emitter) < 0.0 ? 0.5 * width : emitter_fade_distance(emitter);
    covers = 1.0 - emitter_adds(emitter);
    is_lit = emitter_lit(emitter);

    bool is_drawn = particle_color.a > 0.0 && particle_depth > drawn_depths.x && particle_depth <= drawn_depths.y;
    gl_Position = is_drawn ? clip_from_world * vec4(world_position, 1.0) : vec4(2.0, 0.0, 0.0, 1.0);
}
