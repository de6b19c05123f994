"""The shadow pass, which draws depth from each light's point of view."""

import esper

from engine.extract.frame import FrameState
from engine.gpu.device import State
from engine.gpu.targets import Target
from engine.render.renderer import Renderer

# One texel's slope and four steps of depth; shaders/shadows.glsl has the rest of the bias.
_AUTOMATIC_BIAS = State(depth_test=True, depth_clamp=True, polygon_offset=(1, 4))
_CHOSEN_BIAS = State(depth_test=True, depth_clamp=True)


class ShadowPass(esper.Processor):
    """Redraws the tiles of the shadow atlas that are out of date."""

    def __init__(self, frame_state: FrameState, renderer: Renderer) -> None:
        self._renderer = renderer
        self._frame_state = frame_state
        self._atlas: Target | None = None

    def process(self, dt: float) -> None:
        frame, renderer = self._frame_state.frame, self._renderer
        if frame is None:
            return
        renderer.load(frame)
        self._resize(frame.main.shadows.atlas_size)
        if self._atlas is None:
            return
        renderer.prepare(frame, self._atlas, _AUTOMATIC_BIAS)
        current = None
        for job in frame.main.shadows.jobs:
            state = _AUTOMATIC_BIAS if job.automatic_bias else _CHOSEN_BIAS
            if state is not current:
                self._atlas.begin(current := state)
            self._atlas.restrict(job.viewport)
            self._atlas.clear()
            renderer.draw_shadow_map(job)
        if frame.main.shadows.jobs:
            renderer.device.flush()
        comparing = renderer.samplers.read(self._atlas.depth, comparing=True)
        renderer.uniforms.update(shadow_atlas=comparing, shadow_depths=self._atlas.depth)

    def _resize(self, size: tuple[int, int]) -> None:
        if self._atlas and self._atlas.size != size:
            self._atlas.delete()
            self._atlas = None
        if self._atlas is None and all(size):
            self._atlas = Target(self._renderer.device, size, depth=True)
