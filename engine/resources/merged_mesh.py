"""Defines `MergedMesh`, which puts many small meshes in one buffer so that one call draws them."""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.mesh import Mesh, bulges, made_ahead
from engine.resources.shadow_mesh import shadow_mesh_of

_OPTIONAL = "second_uvs", "tangents", "colors"


def vertex_layout(mesh: Mesh) -> tuple[int, ...]:
    """Return the widths of a mesh's optional attributes. Merged meshes must have the same."""
    arrays = (getattr(mesh, name) for name in _OPTIONAL)
    return tuple(0 if it is None else it.shape[1] for it in arrays)


class MergedMesh(Mesh):
    """Stands for rigid meshes of one vertex layout, each of which belongs to one slot.

    GL 3.3 does not tell a shader which draw of a multi-draw it is in, so each vertex holds its
    slot. The vertices stay in their meshes' own spaces, and the entities are free to move.

    As a Mesh it is one triangle with that layout. It does not keep its parts alive.
    """

    def __init__(self, slots: Ints, parts: Sequence[Mesh]) -> None:
        """Merge one mesh for each of `slots`, which must rise."""
        widths = zip(_OPTIONAL, vertex_layout(parts[0]), strict=True)
        optional: dict[str, Any] = {name: np.zeros((3, width)) for name, width in widths if width}
        super().__init__(np.eye(3), **optional)
        self.slots = slots
        self.vertex_counts: Ints = np.array([len(part.positions) for part in parts])
        self.triangle_counts: Ints = np.array([len(part.indices) for part in parts])
        self.triangles_a_part = float(self.triangle_counts.mean())
        self._parts = [weakref.ref(part) for part in parts]

    def parts_of(self, slots: Ints) -> Ints:
        """Return the index of each slot's part."""
        return self.slots.searchsorted(slots)

    def part_at(self, slot: int) -> Mesh:
        """Return one slot's part, as `living_parts` has it."""
        return self._parts[self.slots.searchsorted(slot)]() or self

    def joined(self) -> tuple[Mesh, Ints, Ints]:
        """Return the parts as one mesh, and how many vertices and triangles each has in it."""
        parts = self.living_parts()
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("positions", "normals", "uvs", *_OPTIONAL)
            if getattr(self, name) is not None
        }
        sizes, triangles = _joined([(it.positions, it.indices) for it in parts])
        whole = Mesh(indices=triangles, **arrays)
        if any(part in made_ahead for part in parts):
            made_ahead[whole] = {"bulges": np.concatenate(list(map(bulges, parts)))}
        return whole, *sizes

    def joined_shapes(self) -> tuple[Floats, Ints, Ints, Ints, Mask]:
        """Return the parts' `ShadowMesh`es as positions and triangles.

        Also return how many vertices and triangles each part has, and which parts are solid.
        """
        parts = self.living_parts()
        by_mesh = {part: shadow_mesh_of(part) for part in set(parts)}
        shapes = [by_mesh[part] for part in parts]
        sizes, triangles = _joined([(it.positions, it.triangles) for it in shapes])
        positions = np.concatenate([it.positions for it in shapes])
        return positions, triangles, *sizes, np.array([it.is_solid for it in shapes])

    def living_parts(self) -> list[Mesh]:
        """Return the parts. One that has been freed is never drawn, so anything stands for it."""
        return [part() or self for part in self._parts]


def _joined(parts: list[tuple[Floats, Ints]]) -> tuple[tuple[Ints, Ints], Ints]:
    """Return the parts' numbers of vertices and of triangles, and their triangles renumbered."""
    vertices, triangles = np.array([(len(points), len(faces)) for points, faces in parts]).T
    firsts = (vertices.cumsum() - vertices).astype(np.uint32).repeat(triangles)
    return (vertices, triangles), np.concatenate([faces for _, faces in parts]) + firsts[:, None]
