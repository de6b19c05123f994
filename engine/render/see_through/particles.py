"""Draws a view's particles over its opaque meshes, and between its layers of see-through ones."""

from typing import Any

from engine.extract.frame import View
from engine.extract.particles import NO_PARTICLES
from engine.render.depth_ranges import DepthRange
from engine.render.own_draws import draw_particles
from engine.render.pass_context import PassContext
from engine.render.slots import FOG_LIGHT, SCENE_COLOR, SCENE_DEPTH, TextureSlot

_OPAQUE_DEPTH = TextureSlot("opaque_depth", "depth")
_BEAMS = TextureSlot("beam_slices", size=(256, 144))  # see shaders/beam_slices.glsl
SLOTS = _OPAQUE_DEPTH, _BEAMS


def precompile(gpu: PassContext) -> None:
    """Compile the particles' program if there is an emitter, so that its burst does not stall."""
    if not (gpu.frame.particles and gpu.frame.particles.entities.any()):
        return
    gpu.begin(SCENE_COLOR, SCENE_DEPTH, blend=True, writes_depth=False)
    draw_particles(gpu, NO_PARTICLES)
    gpu.keep(*SLOTS)


class ParticleLayers:
    """Draws the particles of one depth range. Make it when that range's opaque meshes are drawn."""

    def __init__(self, view: View, gpu: PassContext, depths: DepthRange) -> None:
        self._gpu, self._particles, self._stored = gpu, view.particles, depths.stored
        self._uniforms: dict[str, Any] = depths.uniforms | {"view_near": view.camera.near}
        gpu.copy(SCENE_DEPTH, _OPAQUE_DEPTH)
        if view.effects.scattering and not gpu.is_empty(FOG_LIGHT) and gpu.is_empty(_BEAMS):
            gpu.draw_fullscreen("beam_slices.frag", _BEAMS)

    def draw(self, front: TextureSlot | None = None, back: TextureSlot | None = None) -> None:
        """Draw those that are behind one layer's surface and in front of the next one's.

        Each is that layer's bounds. None is no bound.
        """
        gpu = self._gpu
        gpu.begin(
            SCENE_COLOR, SCENE_DEPTH, blend=True, writes_depth=False, depth_range=self._stored
        )
        draw_particles(
            gpu,
            self._particles,
            front_layer=front,
            back_layer=back,
            has_front_layer=bool(front),
            **self._uniforms,
        )


def has_particles(view: View, depths: DepthRange, *, is_furthest: bool) -> bool:
    """Return whether any of a view's particles may be in a depth range."""
    if not len(view.particles.rows):
        return False
    if "drawn_depths" not in depths.uniforms:  # the view is not split, or all is in its far range
        return is_furthest
    least, greatest = depths.uniforms["drawn_depths"]
    return bool(view.particles.deepest > least and view.particles.nearest <= greatest)
