"""The post-processing pass, which turns the lit scene into the final picture."""

import functools
import math
from typing import Any, NamedTuple

from engine.extract.frame import View
from engine.render.own_draws import draw_bundled
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import OUTPUT, SCENE_COLOR, Size, TextureSlot

_COARSEST = 8  # rows in bloom's last level, at least: bloom is then as wide at any resolution
_SPREAD = 0.6  # the share of each of bloom's levels that comes from the wider ones


class _BloomLayout(NamedTuple):
    """Holds the sizes of bloom's textures. shaders/bloom.glsl says where the levels are."""

    level_count: int
    source: Size  # half of the picture's
    shrunk: Size  # the source's levels
    first_level: Size
    all_levels: Size


@functools.lru_cache(maxsize=16)
def _layout_for(size: Size) -> _BloomLayout:
    count = max((size[1] // _COARSEST).bit_length() - 2, 1)
    # Padded so that each level halves exactly. Halving an odd size would miss some texels.
    width, height = (math.ceil(side / 2 ** (count + 1)) << count - 1 for side in size)
    rows = sum(height >> level for level in range(count))
    source, shrunk = (2 * width, 2 * height), (2 * width, 2 * rows)
    return _BloomLayout(count, source, shrunk, (width, height), (width, rows))


_SOURCE = TextureSlot("bloom_source", size=lambda it: _layout_for(it.size).source)
_SHRUNK = TextureSlot("bloom_shrunk", size=lambda it: _layout_for(it.size).shrunk)
_LEVELS = TextureSlot("bloom_levels", size=lambda it: _layout_for(it.size).all_levels)
_SUM = TextureSlot("bloom_sum", size=lambda it: _layout_for(it.size).first_level)


class PostPass(RenderPass):
    """Adds bloom, tone maps, and resolves MSAA or upscales.

    Unless bloom, blending or another pass needs linear light, the lit pass has tone mapped each
    pixel already, which saves a pass over the screen. Both use `tone_map` in shaders/display.glsl.
    """

    reads, writes = (SCENE_COLOR,), (OUTPUT, _SOURCE, _SHRUNK, _LEVELS, _SUM)
    needs_linear_light = False

    def __init__(self, *, conditional_bloom: bool = False) -> None:
        self._conditional_bloom = conditional_bloom

    def draw(self, view: View, gpu: PassContext) -> None:
        if not view.effects.hdr_target:
            gpu.copy(SCENE_COLOR, OUTPUT)
            return
        bloom, layout = view.effects.bloom, _layout_for(view.size)
        if bloom and self._conditional_bloom:
            gpu.begin(_SUM)  # which clears it
            with gpu.query() as any_bloom:
                _draw_from_scene(gpu, "bloom_source_sparse.frag", _SOURCE)
            with gpu.only_if(any_bloom):
                draw_bundled(gpu, _blur, layout)
            draw_bundled(gpu, _tone_map, "BLOOM", bloom=bloom)
        elif bloom:
            draw_bundled(gpu, _bloom_and_tone_map, layout, bloom=bloom)
        else:
            draw_bundled(gpu, _tone_map, bloom=0)


def _bloom_and_tone_map(gpu: PassContext, layout: _BloomLayout) -> None:
    _draw_from_scene(gpu, "bloom_source.frag", _SOURCE)
    _blur(gpu, layout)
    _tone_map(gpu, "BLOOM")


def _blur(gpu: PassContext, layout: _BloomLayout) -> None:
    """Spread bloom's source into its sum."""
    gpu.draw_fullscreen("bloom_shrink.frag", _SHRUNK)
    gpu.draw_fullscreen("bloom_blur.frag", _LEVELS, first_size=layout.first_level)
    gpu.draw_fullscreen(
        "bloom_sum.frag",
        _SUM,
        first_size=layout.first_level,
        level_count=layout.level_count,
        spread=_SPREAD,
    )


def _tone_map(gpu: PassContext, *features: str) -> None:
    _draw_from_scene(gpu, "post.frag", OUTPUT, *features, spread=_SPREAD)


def _draw_from_scene(
    gpu: PassContext, shader: str, into: TextureSlot, *features: str, **uniforms: Any
) -> None:
    """Run a shader that reads the scene's samples, and resolves them itself."""
    gpu.draw_fullscreen(
        shader,
        into,
        features=(*features, "MULTISAMPLED") if gpu.samples else features,
        scene=None if gpu.samples else SCENE_COLOR,
        scene_samples=SCENE_COLOR,
        sample_count=gpu.samples or 1,
        **uniforms,
    )
