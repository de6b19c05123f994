"""Clears many areas of a depth target with one draw call."""

import numpy as np

from engine.extract.frame import Rect
from engine.gpu.buffers import Vertices
from engine.gpu.device import Device
from engine.gpu.programs import Program
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer
from engine.render.shaders import Shaders

_WORTH_A_DRAW = 16  # areas. A driver clears each with a draw of its own
_OVERWRITING = State(depth_test=True, depth_clamp=True, overwrites_depth=True)


class DepthClearer:
    """Clears the tiles and the patches of the shadow atlas."""

    def __init__(self, device: Device, shaders: Shaders) -> None:
        self._device, self._shaders = device, shaders
        self._vertices = Vertices(device, {0: 4})
        self._areas: list[Rect] = []  # those that the vertices are for

    def clear(self, target: Framebuffer, areas: list[Rect]) -> None:
        """Clear areas of the bound target. Set the state and the viewport before the next draw."""
        # It is asked for even if it is not used, so that more lamps compile nothing.
        program = self._shaders.program("clear_depths.vert", "clear_depths.frag")
        if len(areas) < _WORTH_A_DRAW and isinstance(program, Program):
            target.clear_depths(areas)
            return
        if areas != self._areas:
            self._areas = areas
            self._vertices.fill(np.array(areas, np.float32).repeat(6, axis=0))
        self._device.apply(_OVERWRITING)
        self._device.set_faces("both")
        target.restrict(None)
        program.use({"target_size": target.size})
        if isinstance(program, Program):
            self._vertices.draw_triangles(0, 6 * len(areas))
            return
        with self._device.warming_up():  # so that no frame waits for the program
            self._vertices.draw_triangles(0, 6)
        target.clear_depths(areas)
