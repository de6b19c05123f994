"""The forward pass, which draws the scene from the camera."""

import esper

from engine.extract.frame import DrawList, Frame, FrameState
from engine.gpu.device import State
from engine.maths.color import to_working_space
from engine.render.renderer import Renderer
from engine.render.shaders import view_feature
from engine.render.uploads import is_rigid

_BLENDED = State(depth_test=True, writes_depth=False, blend=True)
_MAX_OCCLUDER_TRIANGLES = 3000
_MAX_REDUCED_OCCLUDER_TRIANGLES = 600  # with reduced shading there are fewer pixels to save
_WORTHWHILE_BATCHES = range(8, 200)  # fewer hide little; more cost too many calls


class LitPass(esper.Processor):
    """Shades every visible mesh in one pass, or draws the debug view that the settings ask for."""

    def __init__(self, frame_state: FrameState, renderer: Renderer) -> None:
        self._renderer = renderer
        self._frame_state = frame_state

    def process(self, dt: float) -> None:
        frame, renderer = self._frame_state.frame, self._renderer
        if frame is None:
            return
        renderer.load(frame)
        target = renderer.canvas.prepare(frame.size, frame, frame.main.effects.msaa)
        is_lit, hdr_target = frame.main.effects.debug_view == "lit", frame.main.effects.hdr_target
        fragment = "lit.frag" if is_lit else "inspect.frag"
        features = renderer.features | ({"MULTISAMPLED"} if target.samples else set())
        features |= set() if is_lit else {view_feature(frame.main.effects.debug_view)}
        state = State(depth_test=True, wireframe=frame.main.effects.debug_view == "wireframe")
        transparent_state = _BLENDED if is_lit else state
        renderer.prepare(frame, target, state, fragment, features, transparent_state)

        target.begin(state)
        target.clear(
            (*to_working_space(frame.environment.background, linear=hdr_target), not hdr_target)
        )
        if is_lit and (occluders := _occluders(frame)):
            target.begin(State(depth_test=True, writes_color=False))
            renderer.draw_depth(occluders)
            target.begin(state)
        renderer.draw_meshes(frame.main.opaque, fragment, features)
        if is_lit and (frame.main.effects.fog or frame.main.effects.sky):
            renderer.draw_fullscreen("background.frag", renderer.features)
        if frame.main.transparent.batches:
            target.begin(transparent_state)
            renderer.draw_meshes(frame.main.transparent, fragment, features)


def _occluders(frame: Frame) -> DrawList | None:
    """Return the cheap opaque batches for a depth prepass, or None if one would not pay.

    What they hide is then never shaded.
    """
    limit = (
        _MAX_REDUCED_OCCLUDER_TRIANGLES
        if frame.main.effects.reduced_shading
        else _MAX_OCCLUDER_TRIANGLES
    )
    occluders = [
        batch
        for batch in frame.main.opaque.batches
        if not batch.key.masked
        and is_rigid(batch.key.mesh)
        and batch.instances * len(batch.key.mesh.indices) <= limit
    ]
    return (
        DrawList(frame.main.opaque.slots, occluders)
        if len(occluders) in _WORTHWHILE_BATCHES
        else None
    )
