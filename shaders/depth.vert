#include "instance.glsl"

out vec2 uv;
flat out float alpha_cutoff;

void main() {
    uint slot = slots[int(copy)];
    gl_Position = clip_from_world * vec4(world_from_model(slot) * vec4(model_position, 1.0), 1.0);
    uv = model_uv * surface_uv_scale(slot);
    alpha_cutoff = surface_alpha_cutoff(slot);
}
