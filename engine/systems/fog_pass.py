"""The volumetric fog pass, which makes beams and shafts of light."""

import esper

from engine.extract.frame import FrameState
from engine.render.renderer import Renderer


class FogPass(esper.Processor):
    """Works out, at half size, the light that fog scatters into each ray.

    It runs before the lit pass, from depths of its own, so that each surface can add the light in
    front of itself and MSAA smooths the outline of a beam like any other edge.
    """

    def __init__(self, frame_state: FrameState, renderer: Renderer) -> None:
        self._renderer = renderer
        self._frame_state = frame_state

    def process(self, dt: float) -> None:
        frame, renderer = self._frame_state.frame, self._renderer
        if frame and frame.main.effects.scattering:
            renderer.load(frame)
            light = renderer.draw_effect(frame, "scatter.frag", renderer.light_variant)
            renderer.uniforms["scattered_light"] = light
