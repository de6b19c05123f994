"""The scene as the camera sees it."""

import esper

from engine.frame import Stage
from engine.gpu.device import State
from engine.render.renderer import Renderer
from engine.render.shaders import view_feature
from engine.settings import Settings


class LitPass(esper.Processor):
    """Shades every visible mesh in one pass, or draws the debug view that the settings ask for."""

    def __init__(self, stage: Stage, settings: Settings, renderer: Renderer) -> None:
        self._stage, self._settings, self._renderer = stage, settings, renderer

    def process(self, dt: float) -> None:
        frame, settings, renderer = self._stage.frame, self._settings, self._renderer
        if frame is None:
            return
        renderer.load(frame)
        target = renderer.canvas.prepare(frame.size, settings.msaa)
        target.begin(State(depth_test=True, wireframe=settings.view == "wireframe"))
        target.clear(settings.background)
        features = renderer.features | ({"MULTISAMPLED"} if target.samples else set())
        if settings.view != "lit":
            renderer.draw_meshes(
                frame.visible, "inspect.frag", features | {view_feature(settings.view)}
            )
        else:
            renderer.draw_meshes(frame.visible, "lit.frag", features)
            if "FOG" in features:
                renderer.fill("background.frag", features & {"HDR", "FOG", "SCATTERING"})
        renderer.canvas.resolve()
