"""The scene as the camera sees it."""

import esper

from engine.frame import DrawList, Frame, Stage
from engine.gpu.device import State
from engine.render.renderer import Renderer
from engine.render.shaders import view_feature
from engine.settings import Settings

_PLAIN_TRIANGLES = 3000
_WORTHWHILE_BATCHES = range(8, 200)  # fewer hide little; more cost too many calls


class LitPass(esper.Processor):
    """Shades every visible mesh in one pass, or draws the debug view that the settings ask for."""

    def __init__(self, stage: Stage, settings: Settings, renderer: Renderer) -> None:
        self._stage, self._settings, self._renderer = stage, settings, renderer

    def process(self, dt: float) -> None:
        frame, settings, renderer = self._stage.frame, self._settings, self._renderer
        if frame is None:
            return
        renderer.load(frame)
        target = renderer.canvas.prepare(self._stage.size, frame.size, settings.msaa)
        is_lit = settings.view == "lit"
        fragment = "lit.frag" if is_lit else "inspect.frag"
        features = renderer.features | ({"MULTISAMPLED"} if target.samples else set())
        features |= set() if is_lit else {view_feature(settings.view)}
        renderer.prepare(frame, target, fragment, features)

        state = State(depth_test=True, wireframe=settings.view == "wireframe")
        target.begin(state)
        target.clear(settings.background)
        if is_lit and (occluders := _occluders(frame)):
            target.begin(State(depth_test=True, writes_color=False))
            renderer.draw_depth(occluders)
            target.begin(state)
        renderer.draw_meshes(frame.visible, fragment, features)
        if is_lit and "FOG" in features:
            renderer.fill("background.frag", renderer.features)
        renderer.canvas.resolve()


def _occluders(frame: Frame) -> DrawList | None:
    """Plain shapes whose depth is worth drawing first, so that what they hide is never shaded."""
    plain = [
        batch
        for batch in frame.visible.batches
        if not batch.look.masked
        and batch.instances * len(batch.look.mesh.indices) <= _PLAIN_TRIANGLES
    ]
    return DrawList(frame.visible.slots, plain) if len(plain) in _WORTHWHILE_BATCHES else None
