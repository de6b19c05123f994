"""The screen-space ambient occlusion pass."""

import esper

from engine.extract.frame import FrameState
from engine.render.renderer import Renderer


class OcclusionPass(esper.Processor):
    """Works out ambient occlusion at half size.

    It runs before the lit pass, so that it dims only ambient light and the sky's.
    """

    def __init__(self, frame_state: FrameState, renderer: Renderer) -> None:
        self._renderer = renderer
        self._frame_state = frame_state

    def process(self, dt: float) -> None:
        frame, renderer = self._frame_state.frame, self._renderer
        if frame and frame.main.effects.occlusion:
            renderer.load(frame)
            renderer.uniforms["ambient_occlusion"] = renderer.draw_effect(frame, "occlusion.frag")
