"""Asks for the levels of detail of the meshes that are drawn, and keeps them once they are made."""

import math
import weakref
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from engine.extract.chunked_mesh import ChunkedMesh
from engine.maths.arrays import Floats
from engine.resources.lod.levels import MOST_LEVELS
from engine.resources.lod.simplifier import Levels, levels_of
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import DENSE, Mesh, bounding_box

_PATIENCE = 10  # frames: a mesh that goes sooner, or a single picture, is not worth the work
_CROWDED = 4  # triangles in a pixel


@dataclass
class Details:
    """Holds what is known of one mesh's levels. It must not keep the mesh alive."""

    first_frame: int
    size: float  # the length of its box's diagonal
    pending: dict[int, Future[Levels]] | None = None  # by part, once they have been asked for
    meshes: list[Mesh] = field(default_factory=list)
    errors: Floats | None = None  # (parts, levels), and inf for a level that a part lacks
    chunked: ChunkedMesh | None = None


class LodCache:
    """Holds meshes' levels for views, or those for shadow maps, which ignore shading."""

    def __init__(self, *, for_shadows: bool) -> None:
        self.details = WeakKeyDictionary[Mesh, Details]()
        # A mesh passes through these in turn, and also if only a cached shadow map shows it.
        self._new, self._asked = deque[weakref.ref[Mesh]](), deque[weakref.ref[Mesh]]()
        self._for_shadows, self._frame, self._waits = for_shadows, 0, False

    def begin_frame(self, *, waits: bool) -> list[Mesh]:
        """Return the meshes whose levels have arrived. With `waits`, all that were asked for do."""
        self._frame, self._waits, arrived = self._frame + 1, waits, []
        while self._new:
            if mesh := self._new[0]():
                if self._frame - self.details[mesh].first_frame < _PATIENCE:
                    break
                self._ask(mesh)
            self._new.popleft()
        while self._asked:
            if mesh := self._asked[0]():
                if not self._collect(mesh):
                    break
                arrived.append(mesh)
            self._asked.popleft()
        return arrived

    def details_of(self, mesh: Mesh, pixels_across: Floats | None) -> Details:
        """Return a mesh's levels so far. `pixels_across` is given in a frame that may wait."""
        if (details := self.details.get(mesh)) is None:
            size = 2 * math.hypot(*bounding_box(mesh)[3:]) or 1
            details = self.details[mesh] = Details(self._frame, size)
            self._new.append(weakref.ref(mesh))
        if details.errors is None and pixels_across is not None:
            most = max(len(part.indices) for part in _parts_of(mesh))
            if most > _CROWDED * pixels_across.min() ** 2:
                self._ask(mesh)
                self._collect(mesh)
        return details

    def _ask(self, mesh: Mesh) -> None:
        """Start the making of a mesh's levels, unless that has begun."""
        if (details := self.details[mesh]).pending is None:
            dense = (it for it in enumerate(_parts_of(mesh)) if len(it[1].indices) >= DENSE)
            details.pending = {
                index: levels_of(part, for_shadows=self._for_shadows) for index, part in dense
            }
            self._asked.append(weakref.ref(mesh))

    def _collect(self, mesh: Mesh) -> bool:
        """Take in the levels that were asked for, if all are made. Return whether it has them."""
        details = self.details[mesh]
        assert details.pending is not None
        futures = details.pending.values()
        if details.errors is None and (self._waits or all(it.done() for it in reversed(futures))):
            by_part = {index: future.result() for index, future in details.pending.items()}
            (details.meshes, details.errors), details.pending = _gathered(mesh, by_part), {}
        return details.errors is not None


def _parts_of(mesh: Mesh) -> list[Mesh]:
    return mesh.living_parts() if isinstance(mesh, MergedMesh) else [mesh]


def _gathered(mesh: Mesh, by_part: dict[int, Levels]) -> tuple[list[Mesh], Floats]:
    """Return a mesh for each level, and each part's errors. A merged mesh's levels are merged."""
    errors = np.full((len(mesh.slots) if isinstance(mesh, MergedMesh) else 1, MOST_LEVELS), np.inf)
    meshes: list[Mesh] = []
    while having := [index for index, levels in by_part.items() if len(levels) > len(meshes)]:
        parts, errors[having, len(meshes)] = zip(
            *(by_part[it][len(meshes)] for it in having), strict=True
        )
        meshes.append(
            MergedMesh(mesh.slots[having], parts) if isinstance(mesh, MergedMesh) else parts[0]
        )
    return meshes, errors
