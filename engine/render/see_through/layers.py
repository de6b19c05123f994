"""Draws see-through meshes in the right order at each pixel, by depth peeling (Everitt, 2001).

Peeling finds only depths, from the front. That cuts each pixel's ray into slabs of one surface
each. The meshes are then shaded into the scene once for each slab, from the back, and a fragment
counts only in its own slab. So each is blended exactly once, with the scene's MSAA, and glass can
refract all that is behind it. remainder.py blends what is left behind the last slab.
"""

import contextlib
import itertools
from typing import Any

import numpy as np

from engine.extract.frame import DrawList, Rect, View
from engine.gpu.queries import Query
from engine.maths.arrays import Floats
from engine.render.depth_ranges import DepthRange, depth_spans
from engine.render.pass_context import PassContext
from engine.render.see_through import remainder
from engine.render.see_through.grouping import grouped
from engine.render.see_through.layer_count import LayerCount
from engine.render.see_through.overlap import overlap_of
from engine.render.see_through.particles import ParticleLayers
from engine.render.slots import FOG_LIGHT, NOISY, SCENE_COLOR, SCENE_DEPTH, TextureSlot

_MOST_LAYERS, _MOST_LAYERS_AT_LOW_QUALITY, _FEWEST_LAYERS = 16, 8, 4
_MOST_DRAWS = 384  # each layer draws every batch again, so many batches get fewer layers

_PEELED = (
    TextureSlot("peeled_surface", "rg32f", multisampled=True),
    TextureSlot("peeled_depth", "depth", multisampled=True),
)
_BOUNDS = tuple(
    TextureSlot(f"see_through_slab_{n}", "rg32f", filter="nearest") for n in range(_MOST_LAYERS)
)
_BACKDROP = TextureSlot("glass_backdrop", filter="mipmaps")
# It takes the sampler of the half-size effects, which describe the opaque surfaces.
_LAYER_FOG = TextureSlot("layer_fog", scale=0.5, layer=("layer_effects", 0))
_READS_SLAB = ["SEE_THROUGH"]
SLOTS = (*_PEELED, *_BOUNDS, _BACKDROP, _LAYER_FOG, NOISY, *remainder.SLOTS)


def precompile(gpu: PassContext) -> None:
    """Compile the peeling of each see-through mesh of the scene."""
    gpu.begin(*_PEELED)
    gpu.precompile("peel.frag", only_transparent=True)
    gpu.precompile("remainder.frag", only_transparent=True, remainder_step=0, sums=None)


def rehearse_particles(particles: ParticleLayers, *, among_layers: bool) -> None:
    """Make each kind of draw of the particles, inside `rehearsing` and after `Layers.rehearse`."""
    for front, back in itertools.product([None, *_BOUNDS[:among_layers]], repeat=2):
        particles.draw(front, back)


class Layers:
    """Draws the see-through meshes of one depth range over the scene."""

    def __init__(self, view: View, gpu: PassContext, depths: DepthRange) -> None:
        self._view, self._gpu, self._depths = view, gpu, depths
        self._has_beams = view.effects.scattering and not gpu.is_empty(FOG_LIGHT)

    def draw(self, counter: LayerCount, particles: ParticleLayers | None) -> None:
        view, gpu = self._view, self._gpu
        meshes = grouped(gpu.frame, self._depths.transparent)
        overlap = overlap_of(gpu.frame, view, meshes)
        needs_depths = self._has_beams or any(it.key.transmits for it in meshes.batches)
        if overlap.layers == 1 and not (needs_depths or particles):
            self._shade(None, (meshes, True))
            return
        stacked, alone = meshes.where(~overlap.is_alone), meshes.where(overlap.is_alone)
        most = min(
            overlap.layers,
            _MOST_LAYERS_AT_LOW_QUALITY if view.effects.one_tap else _MOST_LAYERS,
            max(_MOST_DRAWS // max(len(stacked.batches), 1), _FEWEST_LAYERS),
        )
        counter.follow(object() if gpu.frame.settles else overlap.layers, self._corners(meshes))
        count = counter.choose(most)
        # A moving camera soon needs these again.
        gpu.keep(*_BOUNDS[count : counter.most_of_late], *remainder.SLOTS)

        queries = [self._peel(0, meshes, overlap.area)]
        for layer in range(1, count):
            with gpu.only_if(queries[-1]):
                queries += [self._peel(layer, stacked, overlap.area)]
        counter.note(queries)
        if has_remainder := count < overlap.layers:
            rest = remainder.Remainder(gpu, self._depths, _BOUNDS[count - 1], queries[-1])
            rest.draw(stacked, _of_kind(stacked, transmits=True), self._uniforms_for)
        for layer in reversed(range(count)):
            is_last = layer == count - 1 and not has_remainder
            parts = [(stacked, is_last), (alone, True)]
            with gpu.only_if(queries[layer]) if layer else contextlib.nullcontext():
                if particles:
                    particles.draw(*_BOUNDS[layer : min(layer + 2, count)])
                self._shade(_BOUNDS[layer], *parts[: 1 if layer else 2])
        if particles:
            particles.draw(None, _BOUNDS[0])

    def rehearse(self, meshes: DrawList) -> None:
        """Make each kind of draw that `draw` may make, inside `rehearsing`."""
        *_, query = (self._peel(layer, meshes, (0, 0, 1, 1)) for layer in range(2))
        rest = remainder.Remainder(self._gpu, self._depths, _BOUNDS[1], query)
        rest.draw(meshes, _of_kind(meshes, transmits=True), self._uniforms_for)
        with np.errstate(invalid="ignore"):  # their slots may have no boxes
            self._shade(_BOUNDS[0], (meshes, True))

    def _corners(self, meshes: DrawList) -> Floats:
        """Return the low and the high corner of each mesh's box, in the camera's space."""
        camera, boxes = self._view.camera, self._gpu.frame.instances.boxes
        corners = boxes.take(np.sort(meshes.slots), axis=1).reshape(2, 3, -1)
        return np.asarray(camera.basis.T @ (corners - camera.position[:, None]))

    def _peel(self, layer: int, meshes: DrawList, area: Rect) -> Query:
        """Find the slab of the nearest surface that is behind the last layer."""
        gpu, before = self._gpu, _BOUNDS[layer - 1] if layer else None
        gpu.begin(*_PEELED, depth_clamp=self._depths.clamps)
        gpu.clear()
        with gpu.query() as query:
            gpu.draw_meshes(meshes, "peel.frag", layer_bounds=before, **self._depths.uniforms)
        gpu.draw_fullscreen(
            "layer_bounds.frag",
            _BOUNDS[layer],
            area=area,
            features=[*_READS_SLAB, "MULTISAMPLED"] if gpu.samples else _READS_SLAB,
            layer_bounds=before,
            peeled=None if gpu.samples else _PEELED[0],
            peeled_samples=_PEELED[0],
            sample_count=gpu.samples or 1,
        )
        return query

    def _uniforms_for(self, bounds: TextureSlot | None) -> dict[str, Any]:
        """Draw the beams in front of a slab, and return the uniforms to shade it with."""
        gpu = self._gpu
        uniforms: dict[str, Any] = {**self._depths.uniforms, "layer_bounds": bounds}
        if self._has_beams:
            gpu.draw_fullscreen("layer_scatter.frag", NOISY, features=_READS_SLAB, **uniforms)
            gpu.draw_fullscreen("half_size_blur.frag", _LAYER_FOG)
            uniforms["half_size_effects"] = _LAYER_FOG
        return uniforms

    def _shade(self, bounds: TextureSlot | None, *parts: tuple[DrawList, bool]) -> None:
        """Draw one layer. Each part is some meshes, and whether their slab has no far end."""
        gpu, uniforms = self._gpu, self._uniforms_for(bounds)
        draws = [(_of_kind(it, glass), is_last) for glass in (True, False) for it, is_last in parts]
        if glass := [it for it, _ in draws[: len(parts)] if it.batches]:
            nearest = min(depth_spans(gpu.frame, it, self._view.camera)[0].min() for it in glass)
            gpu.draw_fullscreen(
                "backdrop.frag", _BACKDROP, features=_READS_SLAB, nearest_glass=nearest, **uniforms
            )
        gpu.begin(SCENE_COLOR, SCENE_DEPTH, blend=True, **self._depths.blending)
        # Glass replaces what is behind it, so it goes under anything blended in the same slab.
        for meshes, is_last in draws:
            gpu.draw_meshes(meshes, "lit.frag", is_last_layer=is_last, **uniforms)


def _of_kind(meshes: DrawList, transmits: bool) -> DrawList:
    return meshes.only(it for it in meshes.batches if it.key.transmits == transmits)
