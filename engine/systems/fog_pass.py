"""Beams and shafts of light in the air."""

import esper

from engine.frame import Stage
from engine.gpu.device import State
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA16F
from engine.render.renderer import Renderer


class FogPass(esper.Processor):
    """Works out, at half size, the light that fog scatters into each ray.

    It runs before the lit pass, from depths of its own, so that each surface can add the light in
    front of itself and MSAA smooths the outline of a beam like any other edge.
    """

    def __init__(self, stage: Stage, renderer: Renderer) -> None:
        self._stage, self._renderer = stage, renderer
        self._targets: list[Target] = []

    def process(self, dt: float) -> None:
        frame, renderer = self._stage.frame, self._renderer
        if frame is None:
            return
        renderer.load(frame)
        if "SCATTERING" not in renderer.features:
            self._free()
            return
        depths, rays, blurred = self._sized(((frame.size[0] + 1) // 2, (frame.size[1] + 1) // 2))
        depths.begin(State(depth_test=True))
        depths.clear()
        renderer.draw_depth(frame.visible)
        rays.begin(State())
        renderer.fill(
            "scatter.frag", renderer.features, renderer.light_code, scene_depth=depths.depth
        )
        blurred.begin(State())
        renderer.fill("scatter_blur.frag", scattered_light=rays.color)
        renderer.uniforms["scattered_light"] = blurred.color

    def _sized(self, size: tuple[int, int]) -> list[Target]:
        if not self._targets or self._targets[0].size != size:
            self._free()
            device = self._renderer.device
            colors = [Target(device, size, RGBA16F) for _ in range(2)]
            self._targets = [Target(device, size, depth=True), *colors]
        return self._targets

    def _free(self) -> None:
        while self._targets:
            self._targets.pop().delete()
