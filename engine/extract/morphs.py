"""The weights of every Morph, and how far they push each mesh."""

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
    """`weights` has a row for each of the table's, and is a new array whenever it has changed."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._swell: Floats = np.zeros(0, np.float32)
        self.weights: Floats = np.zeros((1, 4), np.float32)

    def swell(self, slots: Ints | slice) -> Floats:
        """No vertex of the mesh in a slot is further than this from where it was modelled."""
        if len(self._swell) < len(self._scene):
            self._swell = grown(self._swell, len(self._scene))
        return self._swell[slots] * (self._scene.rows(Morph)[slots] > 0)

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
        self.swell(slots)
        self._swell[slots] = [self._reach(s, mesh_at(s), changed[rows[s]]) for s in slots.tolist()]
        return slots

    def _reach(self, slot: int, mesh: Mesh | None, weights: tuple[float, ...]) -> float:
        if not isinstance(mesh, DeformingMesh) or mesh.targets is None:
            return 0
        if len(weights) != len(mesh.target_reach):
            raise WorldError(
                f"entity {self._scene.entities[slot]} has a Morph with {len(weights)} weights, but "
                f"its mesh has {len(mesh.target_reach)} morph targets"
            )
        return float(np.abs(weights) @ mesh.target_reach)
