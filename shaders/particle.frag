// Shades a particle, and fades it where it nears a surface. It scatters light evenly, so a lit one
// is as bright as a matt surface that faces each light.
#include "beam_slices.glsl"
#include "bounce.glsl"
#include "clusters.glsl"
#include "display.glsl"
#include "shadows.glsl"
#include "sky.glsl"

uniform sampler2DArray particle_images;
uniform sampler2D opaque_depth;
uniform sampler2D beam_slices;
uniform sampler2D front_layer;  // the bounds of the see-through layers that it is drawn between
uniform sampler2D back_layer;
uniform bool has_front_layer;
uniform vec3 ambient;

in vec3 world_position;
in vec2 in_quad;
flat in vec4 particle_color;
flat in vec4 frame_area;
flat in float image_layer;
flat in float particle_depth;
flat in float fade_distance;
flat in float width;
flat in float covers;
flat in float is_lit;
out vec4 pixel;

vec3 total_light;

vec4 image_color() {
    vec2 half_texel = 0.5 / vec2(textureSize(particle_images, 0).xy), inner = max(frame_area.zw - half_texel, 0.0);
    vec2 offset = vec2(in_quad.x, -in_quad.y) * frame_area.zw;
    vec3 at = vec3(frame_area.xy + clamp(offset, -inner, inner), image_layer);
    vec4 texel = textureGrad(particle_images, at, dFdx(offset), dFdy(offset));
    if (HDR) texel.rgb = mix(texel.rgb / 12.92, pow((texel.rgb + 0.055) / 1.055, vec3(2.4)), greaterThan(texel.rgb, vec3(0.04045)));
    float inside = max(1.0 - dot(in_quad, in_quad), 0.0);
    return image_layer < 0.0 ? vec4(1.0, 1.0, 1.0, inside * inside) : texel;
}

// Returns the depth of a layer's surface at this pixel. An unused layer is one texel of zeros.
float surface_of(sampler2D bounds) {
    float depth = texelFetch(bounds, min(ivec2(gl_FragCoord.xy), textureSize(bounds, 0) - 1), 0).y;
    return depth > 0.0 ? depth : NO_SURFACE;
}

float opaque_at(ivec2 offset) {
    ivec2 texel = clamp(ivec2(gl_FragCoord.xy) + offset, ivec2(0), textureSize(opaque_depth, 0) - 1);
    return texelFetch(opaque_depth, texel, 0).r;
}

// Returns the depth of the opaque surface behind the particle. With MSAA the pixel's own may be of
// an edge in front, which covers only some of its samples.
float depth_behind() {
    float depth = linear_depth(opaque_at(ivec2(0)));
    if (!MULTISAMPLED || depth > particle_depth) return depth;
    float stored = 0.0;
    for (int i = 0; i < 4; i++) stored = max(stored, opaque_at(2 * ivec2(i & 1, i >> 1) - 1));
    return linear_depth(stored);
}

void visit(Light light) {
    LightSample incoming = sample_light(light, world_position);
    if (incoming.falloff == 0.0) return;
    vec3 color = may_have(light, AMBIENT_FEATURE) ? light_ambient(light) : vec3(0.0);
    if (incoming.cone > 0.0) {
        float blur = 0.1 * width / max(distance(world_position, light_position(light)), 1e-6);
        vec3 transmitted = incoming.cone * cookie(light, incoming.to_light, blur);
        color += light_diffuse(light) * transmitted * shadow_visibility(light, world_position, incoming.to_light, 0.0);
    }
    total_light += incoming.falloff * color;
}

vec3 arriving_light() {
    total_light = ambient;
    if (BOUNCE) total_light += light_in_volume(world_position, vec3(0.0)).rgb;
    else if (SKY) for (int i = 0; i < 4; i++) {  // towards the corners of a tetrahedron
        vec2 signs = 2.0 * vec2(i & 1, i >> 1) - 1.0;
        total_light += 0.25 * blurred_sky(0.57735 * vec3(signs, signs.x * signs.y), float(SKY_BLURS));
    }
    visit_lights(cluster_at(gl_FragCoord.xy / screen_size, particle_depth));
    return total_light;
}

vec3 beam_slice(float slice) {
    vec2 texel = clamp(gl_FragCoord.xy / screen_size * SLICE_TEXELS, vec2(0.5), SLICE_TEXELS - 0.5);
    return textureLod(beam_slices, 0.25 * (vec2(mod(slice, 4.0), floor(slice / 4.0)) + texel / SLICE_TEXELS), 0.0).rgb;
}

vec3 beams_before(float depth) {
    vec2 depths = beam_depths();
    float slice = clamp(LAST_SLICE * log2(depth / depths.x) / depths.y, 0.0, LAST_SLICE - 1e-3);
    return mix(beam_slice(floor(slice)), beam_slice(floor(slice) + 1.0), fract(slice)) * min(depth / depths.x, 1.0);
}

// Returns the light that the fog in front of the particle gives. The beams have their outlines from
// the fog pass, and the slices say what share of them is in front.
vec3 fog_in_front(float clearness, float behind) {
    vec3 light = (1.0 - clearness) * fog_color;
    if (!SCATTERING) return light;
    vec3 share = min((beams_before(particle_depth) + 1e-6) / (beams_before(behind) + 1e-6), 1.0);
    return light + share * upsample(FOG_LIGHT_LAYER, behind);
}

void main() {
    vec4 color = particle_color * image_color();
    if (has_front_layer && particle_depth <= surface_of(front_layer) || particle_depth > surface_of(back_layer)) discard;
    float behind = depth_behind();
    if (fade_distance > 0.0) color.a *= smoothstep(0.0, fade_distance, behind - particle_depth);
    if (color.a <= 0.0) discard;

    if (LIT) color.rgb *= is_lit > 0.0 ? arriving_light() : vec3(1.0);
    if (FOG) {
        float clearness = exp(-fog_density * length(vector_to_camera(world_position)));
        color.rgb = clearness * color.rgb + covers * fog_in_front(clearness, behind);
    }
    pixel = color.a * vec4(output_color(color.rgb), covers);
}
