// Places the photons of photons.glsl. Each keeps its own ray, so they glide as their light moves.
#include "bounce_lights.glsl"

layout(location = 0) out vec4 place;
layout(location = 1) out uvec4 color;

// Returns the last light whose photons start at or before `fraction` of them all.
int light_of(float fraction) {
    int low = 0, high = bounce_light_count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (photon_source(middle).first <= fraction) low = middle; else high = middle;
    }
    return low;
}

void main() {
    int photon = int(gl_FragCoord.y) * PHOTON_COLUMNS + int(gl_FragCoord.x);
    float fraction = (float(photon) + 0.5) / float(PHOTONS);
    vec4 random = low_discrepancy(photon);
    place = vec4(0.0);
    color = uvec4(0u);

    if (fraction < emitter_share) {
        Emitter emitter = sample_emitter(vec3(fraction / emitter_share, random.xy));
        place = vec4(emitter.position + emitter.normal * ray_margin(emitter.position), emitter_share * emitter.density);
        color.xy = uvec2(pack_light(emitter.emission), pack_direction(emitter.normal));
    } else if (bounce_light_count > 0) {
        Light light = Light(light_of(fraction), LOCAL_LIGHT);
        PhotonSource source = photon_source(light.index);
        if (source.share == 0.0) return;
        float cosine = mix(1.0, photon_cone(light), min((fraction - source.first) / source.share, 1.0));
        vec3 direction = direction_about(-light_back(light), cosine, random.z);
        Hit hit;
        if (!trace(light_position(light), direction, light_reach(light), random.w, source.slot, hit) || hit.is_back) return;
        vec3 position = light_position(light) + hit.distance * direction;
        Incident incident = incident_light(light, position, hit.normal);
        place = vec4(position + hit.normal * ray_margin(position), incident.photon_density);
        color.xy = uvec2(pack_light(reflectance_of(hit) * incident.irradiance), pack_direction(hit.normal));
    }
}
