// The sky, as an equirectangular panorama whose middle is along -Z. engine/resources/sky.py blurs it.

const float PI = 3.14159265;

uniform sampler2D sky_texture;
uniform sampler2DArray ambient_layers;  // the DFG table, then the sky at each roughness
uniform float sky_intensity;

vec2 equirect_uv(vec3 direction) {
    float around = atan(direction.x, 1e-20 - direction.z);
    return vec2(0.5 + around / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

// Returns the sky averaged over `width` radians. The mip level is chosen here, or the panorama's
// seam would show.
vec3 sharp_sky(vec3 direction, float width) {
    float level = log2(max(width * float(textureSize(sky_texture, 0).y) / PI, 1.0));
    return sky_intensity * textureLod(sky_texture, equirect_uv(direction), level).rgb;
}

vec3 blurred_sky(vec3 direction, float layer) {
    return sky_intensity * textureLod(ambient_layers, vec3(equirect_uv(direction), layer), 0.0).rgb;
}

vec3 reflected_sky(vec3 direction, float roughness) {
    // A pixel that spans more than the lobe reads a wider one, or a sun would sparkle on bumps.
    float width = max(length(fwidth(direction)), 2.0 * roughness * roughness);
    float blur = sqrt(min(0.5 * width, 1.0)) * float(SKY_BLURS), layer = clamp(floor(blur), 1.0, float(SKY_BLURS - 1));
    vec3 soft = mix(blurred_sky(direction, layer), blurred_sky(direction, layer + 1.0), max(blur - layer, 0.0));
    return mix(sharp_sky(direction, width), soft, smoothstep(0.5, 1.0, roughness * float(SKY_BLURS)));
}
