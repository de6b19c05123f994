"""Repeats a draw with nothing to show, since drivers finish compiling a program at its first."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from engine.gpu import enums
from engine.gpu.buffers import Buffer, Layout, Vertices
from engine.gpu.device import Device
from engine.gpu.placeholders import Blanks
from engine.gpu.programs import Program
from engine.gpu.queries import Queries
from engine.gpu.samplers import Sampled
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer, make_image
from engine.gpu.textures import DEPTH, Format, Texture, TextureShape

Formats = tuple[tuple[Format, ...], bool, int]  # as `Framebuffer.formats`
TextureKinds = frozenset[tuple[str, TextureShape, int]]  # a uniform's name, and last its sampler


def kinds_of(uniforms: Mapping[str, Any]) -> TextureKinds:
    """Return what Mesa compiles into a program of the textures among some uniforms."""
    textures = ((name, it) for name, it in uniforms.items() if isinstance(it, Texture | Sampled))
    return frozenset((name, it.shape, it.sampler) for name, it in textures)


class WarmUpDraw(NamedTuple):
    """Holds all of a draw that a driver may compile a program for. Any context can repeat it."""

    formats: Formats
    state: State
    alpha_coverage: bool
    is_queried: bool
    layout: Layout
    textures: TextureKinds

    @classmethod
    def of(cls, device: Device, layout: Layout, uniforms: Mapping[str, Any]) -> "WarmUpDraw":
        """Describe the draw that a device is set up for. Only the textures of `uniforms` count."""
        formats, state, alpha_coverage = device.pipeline()
        state = state._replace(polygon_offset=state.polygon_offset and (1, 1), depth_range=(0, 1))
        return cls(formats, state, alpha_coverage, device.is_in_query, layout, kinds_of(uniforms))

    def as_read_by(self, program: Program) -> "WarmUpDraw":
        """Return this draw without the textures that a program does not read."""
        names = program.uniforms
        return self._replace(textures=frozenset(it for it in self.textures if it[0] in names))


class WarmUp:
    """Makes such draws on one context, with tiny textures and targets of its own."""

    def __init__(self, device: Device) -> None:
        self._device, self._queries = device, Queries(device)
        self._targets: dict[Formats, Framebuffer] = {}
        self._vertices: dict[Layout, Vertices] = {}
        self._blanks = Blanks(device)

    def draw(self, program: Program, draws: Iterable[WarmUpDraw]) -> None:
        """Draw a triangle of no area for each of `draws`."""
        device = self._device
        for draw in draws:
            if draw.formats not in self._targets:
                self._targets[draw.formats] = self._target(*draw.formats)
            if draw.layout not in self._vertices:
                self._vertices[draw.layout] = self._one_vertex(draw.layout)
            textures = {name: self._sampled(shape, it) for name, shape, it in draw.textures}
            device.forget_state()
            self._targets[draw.formats].begin(draw.state)
            device.set_faces("both", alpha_coverage=draw.alpha_coverage)
            program.use_textures(textures)
            device.bind_vertex_array(self._vertices[draw.layout].array)
            mode = enums.POINTS if draw.layout.is_points else enums.TRIANGLES
            with self._queries.watch() if draw.is_queried else contextlib.nullcontext():
                device.gl.glDrawElementsInstanced(mode, 3, enums.UNSIGNED_INT, None, 1)
        device.forget_state()

    def _sampled(self, shape: TextureShape, sampler: int) -> Sampled:
        return Sampled(self._blanks[shape].kind, self._blanks[shape].name, sampler, shape)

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
