"""The layouts of the records that shaders read from data textures, for both Python and GLSL.

Each record is a whole number of four-float texels, and no field straddles two. `glsl_accessors`
writes the functions that shaders call, such as `light_position(light)`.
"""

import numpy as np

DATA_WIDTH = 1024  # texels in a row of a data texture: the least that GL 3.3 guarantees
CURVE_KEYS = 16  # the most sizes or colours in a particle's life

# A mesh's vertex attributes, by location. A compatibility context needs one at 0 in every draw.
LOCATIONS = {
    name: location
    for location, name in enumerate(
        (
            *("position", "slot", "normal", "uv", "bulge", "second_uv", "tangent", "color"),
            *("joints", "joint_weights", "more_joints", "more_joint_weights"),
            *("other_uv", "other_color"),  # at a line's other end
        )
    )
}


def _record(**widths: int) -> np.dtype[np.void]:
    return np.dtype([(name, np.float32, (n,) if n > 1 else ()) for name, n in widths.items()])


INSTANCE_TRANSFORM = np.dtype([("rows", np.float32, (3, 4))])  # world_from_model

# A field that is named like one of `Material`'s is filled from it, by extract/drawables.py.
# fmt: off
MATERIAL = _record(
    color=3, alpha_cutoff=1,
    specular=3, shininess=1,
    emissive=3, metallic=1,
    uv_scale=2, roughness=1, opacity=1,
    normal_scale=1, occlusion_strength=1, morph=1, first_joint=1,  # -1 with no skeleton
    transmission=1, ior=1, thickness=1, attenuation_distance=1,
    attenuation_color=3, specular_strength=1,
    specular_color=3, clearcoat=1,
    sheen=3, sheen_roughness=1,
    clearcoat_roughness=1, clearcoat_normal_scale=1, reflection_layer=1, padding=1,
    # In its `SharedArray`s, a byte for each map and three to a float. Then in its `SmallArray`s.
    array_layers=3, more_padding=1,
)

# Each colour is premultiplied by the light's intensity and by that term's own factor.
LIGHT = _record(
    position=3, reach=1,
    back=3, cos_outer=1,
    attenuation=3, inverse_range=1,
    diffuse=3, cone_sharpness=1,
    specular=3, first_tile=1,  # -1 with no shadow
    right=3, tile_count=1,
    ambient=3, cookie_layer=1,  # -1 with no cookie
    bias=2, size=1, filter=1,  # a bias below 0 is automatic
    scattered=3, cookie_scale=1,
    cone_exponent=1, padding=3,
)

# One shadow map. Light-space x and y, less `shift`, times `zoom` (and divided by the distance, in
# perspective) are texels from `centre`. Depth is `depth_map` of the distance or its inverse.
TILE = _record(
    centre=2, half_size=1, zoom=1,
    depth_map=2, shift=2,
    tint_corner=2, tint_side=1, padding=1,  # see shadow_tints.glsl; the side is 0 with no tints
)

# A particle is at `position`, with `velocity`, at the time `since`.
PARTICLE = _record(
    position=3, since=1,
    velocity=3, born=1,
    lifetime=1, emitter=1, random=1, padding=1,
)

EMITTER = _record(
    acceleration=3, drag=1,
    angle=2, spin=2,  # ranges, in radians
    key_counts=3, intensity=1,  # the keys of its size, colour and tint
    sheet=2, fps=1, layer=1,  # -1 for an `fps` of None, and with no image
    turbulence=1, stretch=1, size_variation=1, aspect=1,  # a frame's height over its width
    fade_distance=1, adds=1, lit=1, padding=1,  # a distance below 0 is automatic
)
# fmt: on


def texels(record: np.dtype[np.void]) -> int:
    return record.itemsize // 16


def glsl_accessors(prefix: str, record: np.dtype[np.void], handle: str) -> str:
    """Return a GLSL getter for each field. They call the shader's own `<prefix>_texel`."""
    lines = []
    for name, (field, offset, *_) in (record.fields or {}).items():
        width, (texel, first) = field.itemsize // 4, divmod(offset // 4, 4)
        kind = "float" if width == 1 else f"vec{width}"
        source = f"{prefix}_texel(it, {texel}).{'xyzw'[first : first + width]}"
        lines.append(f"{kind} {prefix}_{name}({handle} it) {{ return {source}; }}")
    return "\n".join(lines)
