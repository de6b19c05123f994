"""The post-processing pass, which turns the lit scene into the final picture."""

import itertools
from typing import Any

from engine.extract.frame import View
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import OUTPUT, SCENE_COLOR, TextureSlot

_COARSEST = 8  # rows in bloom's last texture, at least: bloom is then as wide at any resolution
_SPREAD = 0.6  # the share of each bloom texture that comes from the next, wider one
_BLOOM = tuple(TextureSlot(f"bloom_{step}", scale=0.5**step) for step in range(1, 12))


class PostPass(RenderPass):
    """Adds bloom, tone maps, and resolves MSAA or upscales.

    Unless bloom, blending or another pass needs linear light, the lit pass has tone mapped each
    pixel already, which saves a pass over the screen. Both use `tone_map` in shaders/display.glsl.
    """

    reads, writes = (SCENE_COLOR,), (OUTPUT, *_BLOOM)
    needs_linear_light = False

    def draw(self, view: View, gpu: PassContext) -> None:
        if not view.effects.hdr_target:
            gpu.copy(SCENE_COLOR, OUTPUT)
            return
        features = ["MULTISAMPLED"] if gpu.samples else []
        scene: dict[str, Any] = {
            "scene": None if gpu.samples else SCENE_COLOR,
            "scene_samples": SCENE_COLOR,
            "sample_count": gpu.samples or 1,
        }
        if bloom := view.effects.bloom:
            gpu.draw_fullscreen("bloom_source.frag", _BLOOM[0], features=features, **scene)
            _blur(_BLOOM[: max((view.size[1] // _COARSEST).bit_length() - 1, 1)], gpu)
            features += ["BLOOM"]
        gpu.draw_fullscreen(
            "post.frag", OUTPUT, features=features, bloom_texture=_BLOOM[0], bloom=bloom, **scene
        )


def _blur(chain: tuple[TextureSlot, ...], gpu: PassContext) -> None:
    """Blur the first slot, by going down a chain of ever smaller ones and back up."""
    for steps, opacity in ((chain, 1), (chain[::-1], _SPREAD)):
        for source, target in itertools.pairwise(steps):
            gpu.draw_fullscreen(
                "bloom_blur.frag", target, blend=opacity < 1, bloom_texture=source, opacity=opacity
            )
