"""The grid that the editor draws on the ground, or facing a view along an axis."""

import math

import numpy as np

from engine.extract.frame import View
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import OUTPUT, SCENE_DEPTH
from engine.sandbox import theme
from engine.world import journal

_PRIORITY = -660  # after tone mapping, and under the HUD
_PLANES = {0: (2, 1, 0), 1: (0, 2, 1), 2: (0, 1, 2)}  # by the normal: two axes, then the normal


class Grid(RenderPass):
    """Draws metres, or powers of ten of them. It is no entity, so nothing saves or finds it."""

    reads, writes, per_view = (SCENE_DEPTH,), (OUTPUT,), False

    def __init__(self) -> None:
        self.priority = _PRIORITY

    def show(self, *, is_shown: bool) -> None:
        """Make it one of the current world's systems, or take it out."""
        systems = journal.processors()
        others = [it for it in systems if it is not self]
        if is_shown:
            others.insert(sum(it.priority >= _PRIORITY for it in others), self)
        if len(others) != len(systems):
            journal.set_processors(others)

    def enabled(self, view: View) -> bool:
        """Wait for the programs of the HDR target, which reading the scene's depths calls for."""
        return view.effects.hdr_target or not view.effects.is_held

    def draw(self, view: View, gpu: PassContext) -> None:
        camera, frame = view.camera, gpu.frame
        facing = int(np.abs(camera.forward).argmax())
        is_along_axis = camera.is_orthographic and abs(camera.forward[facing]) > 0.999
        axes = list(_PLANES[facing if is_along_axis else 1])
        eye = (frame.origin + camera.position)[axes]
        extent = camera.half_y * 2 if camera.is_orthographic else max(abs(eye[2]), 4)
        level = math.log10(max(extent, 1e-3) / (10 if camera.is_orthographic else 4))
        cell = 10.0 ** math.floor(level)
        gpu.draw_fullscreen(
            "grid.frag",
            into=OUTPUT,
            blend=True,
            plane=np.eye(3)[:, axes],
            eye=(*np.mod(eye[:2], 100 * cell), eye[2]),
            axes=tuple(-eye[:2]),
            first_color=theme.AXES[axes[0]][:3],
            second_color=theme.AXES[axes[1]][:3],
            cell=cell,
            fineness=1 - (level % 1) ** 4,
        )
