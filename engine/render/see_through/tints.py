"""Draws the tints of a shadow map: what its see-through casters let through, and their depths.

They take a second tile of the shadow atlas, so that reading them needs no sampler of its own.
shaders/shadow_tints.glsl has the layout.
"""

from typing import Any

from engine.extract.frame import ShadowJob
from engine.lighting.shadow_views import LARGEST_TINT_TILE
from engine.render.pass_context import PassContext
from engine.render.slots import SHADOW_ATLAS, TextureSlot

_SIZE = (LARGEST_TINT_TILE // 2,) * 2
SLOTS = _FIRST_DEPTH, _SECOND_DEPTH, _FIRST, _ALL = (
    TextureSlot("first_caster_depth", "depth", size=_SIZE, shared=True),
    TextureSlot("second_caster_depth", "depth", size=_SIZE, shared=True),
    TextureSlot("first_absorbance", size=_SIZE, shared=True),
    TextureSlot("whole_absorbance", size=_SIZE, shared=True),
)
_STAGES = (_FIRST, _FIRST_DEPTH), (_SECOND_DEPTH,), (_ALL,)  # as tint.frag numbers them


def precompile(gpu: PassContext) -> None:
    """Compile the tint of each see-through mesh of the scene."""
    gpu.begin(*_STAGES[0], depth_clamp=True)
    uniforms: dict[str, Any] = {"stage": 0, "opaque_map": (0, 0, 1), "holds_light": False}
    uniforms["light_place"] = 0, 1, 0, 0
    gpu.precompile("tint.frag", only_transparent=True, first_depth=None, **uniforms)


def draw_tints(job: ShadowJob, gpu: PassContext) -> None:
    """Draw the tints of a job that has some, after its depths."""
    assert job.tints
    side = job.tints.viewport[2] // 2
    left, bottom, size, _ = job.viewport
    for stage, slots in enumerate(_STAGES):
        gpu.begin(*slots, area=(0, 0, side, side), depth_clamp=True, blend=_ALL in slots)
        gpu.clear()
        uniforms: dict[str, Any] = {
            "stage": stage,
            "light_place": job.tints.light,
            "first_depth": _FIRST_DEPTH if stage else None,
            "opaque_map": (left, bottom, size / side),
        }
        for meshes, holds_light in (job.tints.casters, False), (job.tints.round_light, True):
            if meshes.batches:
                gpu.draw_casters(
                    job, "tint.frag", meshes=meshes, holds_light=holds_light, **uniforms
                )
    gpu.begin(SHADOW_ATLAS, area=job.tints.viewport)
    gpu.clear()
    gpu.draw_fullscreen("tint_tile.frag", corner=job.tints.viewport[:2], side=side)


def free(gpu: PassContext) -> None:
    """Free the textures that tints are drawn in, if there are any."""
    if not gpu.is_empty(_FIRST):
        for slot in SLOTS:
            gpu.resize(slot, None)
