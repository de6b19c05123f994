"""Draws a quad over the whole viewport."""

from collections.abc import Mapping

import numpy as np

from engine.gpu.buffers import Vertices
from engine.gpu.device import Device
from engine.lighting.light_variant import LightVariant
from engine.render.shaders import UNLIT, Shaders, Stage
from engine.resources.shader_file import ShaderFile


class FullscreenDrawer:
    """Runs fragment shaders over the bound viewport, at the far plane."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._device, self._shaders = device, shaders
        # No shader reads it. But Windows gives a compatibility context, which needs attribute 0.
        self._quad = Vertices(device, {0: 1})
        self._quad.fill(np.zeros((4, 1)))

    def draw(
        self,
        fragment: Stage,
        uniforms: Mapping[str, object],
        features: frozenset[str] = frozenset(),
        variant: LightVariant = UNLIT,
        hooks: ShaderFile | None = None,
    ) -> None:
        self._shaders.program("screen.vert", fragment, features, variant, hooks).use(uniforms)
        self._device.set_faces("both")
        self._quad.draw_quad()
