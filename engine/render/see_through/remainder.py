"""Blends the surfaces behind the last peeled layer, in a way that no order of drawing changes.

It is weighted blending (McGuire and Bavoil, 2013), with weights that are measured at each pixel.
One draw finds how the surfaces spread in depth, and a second sums their absorbance in bins over
that spread. That tells how much light reaches each, which is its weight in a mean of their colours.
Each is then blended in that one colour, so what they let through is exact, in every MSAA sample.
"""

import enum
from collections.abc import Callable
from typing import Any

from engine.extract.frame import DrawList
from engine.gpu.queries import Query
from engine.render.depth_ranges import DepthRange
from engine.render.pass_context import PassContext
from engine.render.slots import SCENE_COLOR, SCENE_DEPTH, TextureSlot

_MOMENTS = TextureSlot("remainder_moments", "rgba32f", filter="nearest")
_BINS = tuple(TextureSlot(f"remainder_bins_{n}", filter="nearest") for n in range(3))
_WEIGHTS = TextureSlot(
    "remainder_weights",
    "rgba32f",
    size=lambda view: (view.size[0], 2 * view.size[1]),
    filter="nearest",
)
_COLORS = TextureSlot("remainder_colors", multisampled=True, filter="nearest")
SLOTS = (_MOMENTS, *_BINS, _WEIGHTS, _COLORS)


class _Step(enum.IntEnum):
    MEASURE, BIN, TINT, BLEND = range(4)


class Remainder:
    """Draws what lies behind the slab in `bounds`, where the query `has_slab` passed."""

    def __init__(
        self, gpu: PassContext, depths: DepthRange, bounds: TextureSlot, has_slab: Query
    ) -> None:
        self._gpu, self._depths, self._bounds, self._has_slab = gpu, depths, bounds, has_slab

    def draw(
        self,
        meshes: DrawList,
        glass: DrawList,
        uniforms_for: Callable[[TextureSlot], dict[str, Any]],
    ) -> None:
        """Blend `meshes`, of which `glass` is part. `uniforms_for` prepares to shade a slab."""
        gpu, clamps = self._gpu, self._depths.clamps
        with gpu.only_if(self._has_slab):
            gpu.begin(_MOMENTS, blend="add", depth_clamp=clamps)
            gpu.clear()
            with gpu.query() as has_remainder:
                self._step(_Step.MEASURE, meshes)
        with gpu.only_if(has_remainder):
            gpu.begin(*_BINS, blend="add", depth_clamp=clamps)
            gpu.clear()
            self._step(_Step.BIN, meshes, _MOMENTS)
            gpu.draw_fullscreen(
                "remainder_weights.frag",
                _WEIGHTS,
                features=["SEE_THROUGH"],
                layer_bounds=self._bounds,
            )
            uniforms = uniforms_for(_WEIGHTS)
            gpu.begin(_COLORS)
            gpu.clear()
            state = self._depths.blending
            gpu.begin(_COLORS, SCENE_DEPTH, blend="add", **state)
            gpu.draw_meshes(meshes, "lit.frag", is_last_layer=True, is_remainder=True, **uniforms)
            if glass.batches:
                gpu.begin(SCENE_COLOR, SCENE_DEPTH, blend="multiply", **state)
                self._step(_Step.TINT, glass)
            gpu.begin(SCENE_COLOR, SCENE_DEPTH, blend=True, **state)
            self._step(_Step.BLEND, meshes, _COLORS)

    def _step(self, step: _Step, meshes: DrawList, sums: TextureSlot | None = None) -> None:
        uniforms: dict[str, Any] = {**self._depths.uniforms, "layer_bounds": self._bounds}
        self._gpu.draw_meshes(
            meshes, "remainder.frag", remainder_step=int(step), sums=sums, **uniforms
        )
