// Takes from the screen what the ray tracer lacks: meshes that it leaves out, and fine colours.
#include "eye.glsl"
#include "mirrored_surface.glsl"

uniform usampler2D screen_fronts;
uniform usampler2D screen_backs;  // of the meshes that are not traced
uniform bool has_untraced;
uniform vec3 untraced_box[2];

const float MOST_MARCH_STEPS = 40.0;
const float GRAZING = 0.15;  // at a smaller cosine, a ray is taken to skim the surface that it left

// Returns a point's place on screen from -1 to 1, times z; then that divisor, and its view depth.
vec4 projected(vec3 offset, float is_point) {
    vec2 aside = vec2(dot(offset, camera_right) / dot(camera_right, camera_right), dot(offset, camera_up) / dot(camera_up, camera_up));
    float depth = dot(offset, camera_forward);
    return vec4(aside, ORTHOGRAPHIC ? is_point : depth, depth);
}

ivec2 screen_texel(vec2 place) {
    vec2 size = vec2(textureSize(screen_fronts, 0));
    return ivec2(clamp((0.5 * place + 0.5) * size, vec2(0.0), size - 1.0));
}

float screen_texel_height(float depth) {
    return 2.0 * length(camera_up) * (ORTHOGRAPHIC ? 1.0 : depth) / float(textureSize(screen_fronts, 0).y);
}

// Shortens a span of a ray to where `start + along * rate` is not negative.
void keep_inside(inout vec2 span, float start, float rate) {
    float crossing = -start / (abs(rate) < 1e-12 ? 1e-12 : rate);
    span = rate > -1e-12 ? vec2(max(span.x, crossing), span.y) : vec2(span.x, min(span.y, crossing));
}

// Steps a ray across the screen, until it is between the front and the back of a mesh that is not
// traced. Returns whether it was, within `reach`, which it then shortens.
bool march(vec3 origin, vec3 direction, float offset, inout float reach, out MirroredSurface surface) {
    vec4 start = projected(origin - camera_position, 1.0), rate = projected(direction, 0.0);
    vec2 span = vec2(2.0 * screen_texel_height(start.w), has_untraced ? reach : 0.0);
    for (int axis = 0; axis < 3; axis++) {
        keep_inside(span, origin[axis] - untraced_box[0][axis], direction[axis]);
        keep_inside(span, untraced_box[1][axis] - origin[axis], -direction[axis]);
    }
    for (int side = 0; side < 4; side++) {
        vec3 plane = vec3((side & 1) == 0 ? vec2(1.0, 0.0) : vec2(0.0, 1.0), 0.0) * (side < 2 ? 1.0 : -1.0) + vec3(0.0, 0.0, 1.0);
        keep_inside(span, dot(plane, start.xyz), dot(plane, rate.xyz));
    }
    keep_inside(span, start.w - camera_near, rate.w);
    bool is_empty = !(span.x < span.y);
    if (is_empty) span = vec2(0.0);

    // What is divided by z is linear across the screen.
    vec4 first = start + span.x * rate, last = start + span.y * rate;
    first = vec4(first.xy, 1.0, span.x) / first.z, last = vec4(last.xy, 1.0, span.y) / last.z;
    float steps = is_empty ? 0.0 : clamp(ceil(0.4 * length((last.xy - first.xy) * vec2(textureSize(screen_fronts, 0)))), 1.0, MOST_MARCH_STEPS);
    float taken = 0.0, before = span.x;
    uvec4 found = uvec4(0u);
    while (taken < steps) {
        vec4 end = mix(first, last, ++taken / steps);
        ivec2 texel = screen_texel(mix(first.xy, last.xy, (taken - offset) / steps));
        uvec4 front = texelFetch(screen_fronts, texel, 0), back = texelFetch(screen_backs, min(texel, textureSize(screen_backs, 0) - 1), 0);
        vec2 along = vec2(before, end.w / end.z), depths = start.w + along * rate.w;
        float nearest = uintBitsToFloat(front.x), furthest = max(uintBitsToFloat(back.x), nearest), slack = screen_texel_height(nearest);
        bool is_inside = (front.w & UNTRACED_BIT) != 0u && max(depths.x, depths.y) >= nearest - slack && min(depths.x, depths.y) <= furthest + slack;
        bool enters_front = dot(unpack_direction(front.w), direction) < -GRAZING;
        bool enters_back = back.x != 0u && dot(unpack_direction(back.w), direction) > GRAZING;  // its normal points inwards
        if (is_inside && (enters_front || enters_back)) {
            found = enters_front ? front : back;
            float depth = uintBitsToFloat(found.x);
            reach = abs(rate.w) > 1e-6 ? clamp((depth - start.w) / rate.w, along.x, along.y) : along.x;
        }
        before = along.y;
        if (found.x != 0u || taken >= steps) break;
    }
    surface = unpack_mirrored(found);
    surface.normal = faceforward(surface.normal, direction, surface.normal);
    return found.x != 0u;
}

// Gives a traced hit the colours that the screen shows for it. Both are lit alike, so no seam shows.
void add_screen_detail(vec3 position, vec3 face_normal, inout MirroredSurface surface) {
    vec4 seen = projected(position - camera_position, 1.0);
    vec2 place = seen.xy / max(seen.z, 1e-9);
    uvec4 texel = texelFetch(screen_fronts, screen_texel(place), 0);
    float facing = dot(face_normal, normalize(vector_to_camera(position)));
    bool is_same = texel.x != 0u && (texel.w & UNTRACED_BIT) == 0u && seen.w > camera_near
        && abs(uintBitsToFloat(texel.x) - seen.w) * facing < 1.5 * screen_texel_height(seen.w);
    float share = is_same ? smoothstep(0.05, 0.25, facing) * (1.0 - smoothstep(0.9, 1.0, max(abs(place.x), abs(place.y)))) : 0.0;
    MirroredSurface shown = unpack_mirrored(texel);
    share *= step(0.5, dot(shown.normal, face_normal));  // round a corner, it is another face
    surface.color = mix(surface.color, shown.color, share);
    surface.emission = mix(surface.emission, shown.emission, share);
}
