"""Draws a quad over the whole viewport."""

import contextlib

import numpy as np

from engine.gpu.buffers import Vertices
from engine.gpu.bundles import NO_UNIFORMS, Uniforms
from engine.gpu.device import Device
from engine.gpu.linkers import PendingProgram
from engine.gpu.samplers import Samplers
from engine.gpu.targets import Framebuffer
from engine.gpu.textures import Texture
from engine.lighting.light_variant import LightVariant
from engine.render.shaders import UNLIT, Shaders, Stage
from engine.resources.glsl.code import ShaderCode
from engine.resources.shader_file import ShaderFile


class FullscreenDrawer:
    """Runs fragment shaders over the bound viewport, at the far plane."""

    def __init__(self, device: Device, shaders: Shaders, samplers: Samplers) -> None:
        self._device, self._shaders, self._samplers = device, shaders, samplers
        # No shader reads it. But Windows gives a compatibility context, which needs attribute 0.
        self._quad = Vertices(device, {0: 1})
        self._quad.fill(np.zeros((4, 1)))

    def draw(
        self,
        fragment: Stage,
        uniforms: Uniforms,
        features: frozenset[str] = frozenset(),
        variant: LightVariant = UNLIT,
        hooks: ShaderFile | None = None,
        shared: Uniforms = NO_UNIFORMS,
    ) -> None:
        if isinstance(fragment, ShaderFile):
            _check_inputs(fragment.code)
        program = self._shaders.program("screen.vert", fragment, features, variant, hooks)
        program.use(uniforms, shared)
        self._device.set_faces("both")
        self._quad.draw_quad()

    def enlarges(self, source: Framebuffer, target: Framebuffer) -> bool:
        """Return whether `enlarge` is quicker than a blit between these."""
        return self._device.driver.tuning.shader_upscale and source.size != target.size

    def enlarge(self, texture: Texture) -> bool:
        """Stretch a texture smoothly over the bound viewport, or return False until it can."""
        is_late = self._shaders.compiler.may_substitute and isinstance(
            self._shaders.program("screen.vert", "enlarge.frag"), PendingProgram
        )
        with self._device.warming_up() if is_late else contextlib.nullcontext():
            self.draw("enlarge.frag", {"scene": self._samplers.read(texture)})
        return not is_late


def _check_inputs(code: ShaderCode) -> None:
    """Raise ShaderError if a shader has an input that screen.vert lacks: Mesa would give zeros."""
    for declaration in code.declarations:
        for name, kind in ((it.name, it.kind) for it in declaration.variables):
            if "in" in declaration.qualifiers and (kind, name.text) != ("vec2", "screen"):
                raise name.error(
                    f"nothing writes {name.text}: a fullscreen shader's input is `in vec2 screen`"
                )
