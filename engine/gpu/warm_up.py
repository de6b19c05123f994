"""Repeats a draw with nothing to show, since drivers finish compiling a program at its first."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.gpu import enums
from engine.gpu.buffers import Buffer, Layout, Vertices
from engine.gpu.device import Device, State
from engine.gpu.programs import Program
from engine.gpu.samplers import Sampled
from engine.gpu.targets import Framebuffer, make_image
from engine.gpu.textures import DEPTH, Format, Texture

Formats = tuple[tuple[Format, ...], bool, int]  # as `Framebuffer.formats`


class WarmUpDraw(NamedTuple):
    """Holds all of a draw that a driver may compile a program for. Any context can repeat it."""

    formats: Formats
    state: State
    alpha_coverage: bool
    layout: Layout
    textures: tuple[tuple[str, Sampled], ...]  # by the uniform's name


class WarmUp:
    """Makes such draws on one context, into targets of one pixel."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._targets: dict[Formats, Framebuffer] = {}
        self._vertices: dict[Layout, Vertices] = {}

    def draw(self, program: Program, draws: Iterable[WarmUpDraw]) -> None:
        """Draw a triangle of no area for each of `draws`."""
        device = self._device
        for draw in draws:
            if draw.formats not in self._targets:
                self._targets[draw.formats] = self._target(*draw.formats)
            if draw.layout not in self._vertices:
                self._vertices[draw.layout] = self._one_vertex(draw.layout)
            device.forget_state()
            device.forget_textures()  # another context makes and deletes them
            self._targets[draw.formats].begin(draw.state)
            device.set_faces("both", alpha_coverage=draw.alpha_coverage)
            # Binding the name of a deleted texture could claim one that is about to be used.
            alive = {name: it for name, it in draw.textures if device.gl.glIsTexture(it.name)}
            program.use_textures(alive)
            device.bind_vertex_array(self._vertices[draw.layout].array)
            mode = enums.POINTS if draw.layout.is_points else enums.TRIANGLES
            device.gl.glDrawElementsInstanced(mode, 3, enums.UNSIGNED_INT, None, 1)
            device.discard_errors()  # such a name may by now be a texture of another kind
        device.forget_state()

    def _target(self, formats: tuple[Format, ...], has_depth: bool, samples: int) -> Framebuffer:
        colors = [Texture(self._device, (1, 1), form, samples=samples) for form in formats]
        depth = make_image(self._device, (1, 1), DEPTH, samples) if has_depth else None
        return Framebuffer(self._device, colors, depth)

    def _one_vertex(self, layout: Layout) -> Vertices:
        device = self._device
        vertices = Vertices(device, dict(layout.widths))
        vertices.fill(np.zeros((1, sum(width for _, width in layout.widths))))
        zeros = np.zeros(3, np.uint32)
        Buffer(device, enums.ELEMENT_ARRAY_BUFFER).fill(zeros)
        if layout.slot_divisor is not None:
            Buffer(device).fill(zeros)
            vertices.enable_slots(layout.slot_divisor)
            vertices.point_slots()
        return vertices
