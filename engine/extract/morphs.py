"""Gathers the morph target weights, and works out how much they enlarge bounding boxes."""

from collections.abc import Callable

import numpy as np

from engine.components import Morph
from engine.components.animation import MORPH_WEIGHTS
from engine.core.errors import WorldError
from engine.maths.arrays import Floats, Ints, Mask, grown
from engine.resources.deforming import DeformingMesh
from engine.resources.mesh import Mesh
from engine.world.scene import Scene


class Morphs:
    """The weights of the scene's Morphs.

    `weights` has the rows of Morph's table. It is replaced by a new array whenever it changes.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._margins: Floats = np.zeros(0, np.float32)
        self.weights: Floats = np.zeros((1, 4), np.float32)

    def margins(self, slots: Ints | slice) -> Floats:
        """Return how far, at most, morphing moves a vertex of each slot's mesh, in its space."""
        self._grow()
        return self._margins[slots] * (self._scene.rows(Morph)[slots] > 0)

    def update(self, due: Mask, mesh_at: Callable[[int], Mesh | None]) -> Ints:
        """Read the weights of the Morphs in the `due` slots, and return those Morphs' slots."""
        slots, rows = self._scene.slots_with(Morph), self._scene.rows(Morph)
        slots = slots[due[slots]]
        if not len(slots):
            return slots
        changed = {row: MORPH_WEIGHTS.at(row) for row in rows[slots].tolist()}
        height, width = self.weights.shape
        widest = -(-max(map(len, changed.values())) // 4) * 4  # whole texels
        added = (0, max(1 + max(changed) - height, 0)), (0, max(widest - width, 0))
        self.weights = np.pad(self.weights, added)
        for row, weights in changed.items():
            self.weights[row, : len(weights)] = weights
        self._grow()
        for slot in slots.tolist():
            self._margins[slot] = self._margin(slot, mesh_at(slot), changed[rows[slot]])
        return slots

    def _grow(self) -> None:
        if len(self._margins) < len(self._scene):
            self._margins = grown(self._margins, len(self._scene))

    def _margin(self, slot: int, mesh: Mesh | None, weights: tuple[float, ...]) -> float:
        if not isinstance(mesh, DeformingMesh) or mesh.targets is None:
            return 0
        if len(weights) != len(mesh.target_reach):
            raise WorldError(
                f"entity {self._scene.entities[slot]} has a Morph with {len(weights)} weights, but "
                f"its mesh has {len(mesh.target_reach)} morph targets"
            )
        return float(np.abs(weights) @ mesh.target_reach)
