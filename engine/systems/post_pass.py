"""The post-processing pass, which turns the scene's target into the final picture."""

import itertools

import esper

from engine.extract.frame import FrameState
from engine.gpu.device import State
from engine.gpu.samplers import Sampled
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA16F
from engine.render.renderer import Renderer

_COARSEST = 8  # rows in bloom's last target, at least: bloom is then as wide at any resolution
_SPREAD = 0.6  # the share of each bloom target that comes from the next, wider one


class PostPass(esper.Processor):
    """Adds bloom, tone maps, and resolves MSAA or upscales.

    Only bloom and blending need an HDR target. Without them the lit pass has tone mapped each pixel
    already, which saves a pass over the screen. Both use `tone_map` in shaders/display.glsl.
    """

    def __init__(self, frame_state: FrameState, renderer: Renderer) -> None:
        self._renderer = renderer
        self._frame_state = frame_state
        self._bloom_targets: list[Target] = []

    def process(self, dt: float) -> None:
        frame, renderer = self._frame_state.frame, self._renderer
        scene, picture = renderer.canvas.scene, renderer.canvas.picture
        if not (frame and scene and picture):
            return
        renderer.load(frame)
        self._resize(_halvings(frame.main.size) if frame.main.effects.bloom else [])
        if not frame.main.effects.hdr_target:
            renderer.canvas.resolve(blocky=frame.main.effects.reduced_shading)
            return
        features = frozenset(["MULTISAMPLED"] if scene.samples else [])
        renderer.uniforms.update(
            scene=None if scene.samples else renderer.samplers.read(scene.color),
            scene_samples=scene.color if scene.samples else None,
            sample_count=scene.samples or 1,
        )
        bloom_texture = self._bloom(features) if self._bloom_targets else None
        picture.begin(State())
        features |= {"BLOOM"} if bloom_texture else set()
        renderer.draw_fullscreen(
            "post.frag", features, bloom_texture=bloom_texture, bloom=frame.main.effects.bloom
        )

    def _bloom(self, features: frozenset[str]) -> Sampled:
        renderer, read = self._renderer, self._renderer.samplers.read
        self._bloom_targets[0].begin(State())
        renderer.draw_fullscreen("bloom_source.frag", features)
        for steps, opacity in ((self._bloom_targets, 1), (self._bloom_targets[::-1], _SPREAD)):
            for source, target in itertools.pairwise(steps):
                target.begin(State(blend=opacity < 1))
                renderer.draw_fullscreen(
                    "bloom_blur.frag", bloom_texture=read(source.color), opacity=opacity
                )
        return read(self._bloom_targets[0].color)

    def _resize(self, sizes: list[tuple[int, int]]) -> None:
        if sizes != [target.size for target in self._bloom_targets]:
            while self._bloom_targets:
                self._bloom_targets.pop().delete()
            self._bloom_targets = [Target(self._renderer.device, size, RGBA16F) for size in sizes]


def _halvings(size: tuple[int, int]) -> list[tuple[int, int]]:
    steps = max((size[1] // _COARSEST).bit_length() - 1, 1)
    return [(-(-size[0] >> step), -(-size[1] >> step)) for step in range(1, steps + 1)]
