"""Reads the bounced light at one point of the last frame back from the GPU."""

import numpy as np

from engine.extract.frame import Frame
from engine.maths.arrays import Floats
from engine.maths.color import LUMINANCE
from engine.render.bounce.final_gather import layout_uniforms
from engine.render.renderer import Renderer
from engine.render.slots import INDIRECT_LIGHT

_DEPTH_TOLERANCE = 0.1  # a share of the depth: a texel further off than this is another surface


def bounced_level(renderer: Renderer, frame: Frame, point: Floats, normal: Floats) -> float | None:
    """Return what bounced light and the sky add to a white surface at a point of the world.

    It is None if the main view has no bounce light, or does not show the point.
    """
    view, position = frame.main, point - frame.origin
    ndc, key = view.camera.project(position), (view.key, INDIRECT_LIGHT.name)
    if not (view.effects.bounce and key in renderer.pool.images):
        return None
    if ndc is None or np.abs(ndc).max() > 1:
        return None
    layout, pool = layout_uniforms(view), renderer.pool
    image = pool.images[key]
    texture = pool.texture(key, image.size, image.format)
    rows = pool.framebuffer((texture,)).read_texels()[: layout["first_volume_row"]]
    x, y = ((0.5 * ndc + 0.5) * layout["prepass_size"] / layout["depth_stride"]).astype(int)
    # As in shaders/irradiance_texel.glsl: light, lean, depth and normal.
    around = rows[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].reshape(-1, 4)
    depth = (position - view.camera.position) @ view.camera.forward
    gaps = np.abs(around[:, 2].view(np.float32) / depth - 1)
    if gaps.min(initial=1) > _DEPTH_TOLERANCE:
        return None
    light, fractions = (int(bits) for bits in around[gaps.argmin(), :2])
    color = (light >> np.array([0, 9, 18]) & 511) * 2.0 ** ((light >> 27) - 24)
    lean = (fractions >> np.array([0, 8, 16]) & 255) / 127.5 - 1
    return float(color @ LUMINANCE * max(1 + lean @ normal, 0) / view.effects.exposure)
