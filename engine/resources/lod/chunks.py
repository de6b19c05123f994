"""Cuts a large mesh into chunks, so that its far parts can be coarser than its near ones."""

from collections.abc import Iterator

import numpy as np

from engine.maths.arrays import Floats, Ints
from engine.resources.lod.edge_collapse import Level
from engine.resources.lod.levels import picked_from
from engine.resources.mesh import Mesh, bulges, made_ahead
from engine.resources.shadow_mesh import shadow_mesh_of

LARGE = 32768  # triangles: a mesh with fewer takes less time than the chunks' draw calls would
_FEWEST_TRIANGLES, _MOST_CUTS = 4096, 5  # of a chunk


def chunks_of(mesh: Mesh) -> Iterator[Mesh]:
    """Yield meshes that together are this one. The cuts are open borders, which no level moves."""
    centres, all_bulges = mesh.positions[mesh.indices].mean(axis=1), bulges(mesh)
    for faces in _halved(centres, np.arange(len(centres)), _MOST_CUTS):
        vertices, triangles = np.unique(mesh.indices[np.sort(faces)], return_inverse=True)
        chunk = picked_from(mesh, Level(vertices, vertices, triangles.reshape(-1, 3), 0))
        made_ahead[chunk] = {"bulges": all_bulges[vertices], "shadow mesh": shadow_mesh_of(chunk)}
        yield chunk


def _halved(centres: Floats, faces: Ints, cuts: int) -> Iterator[Ints]:
    """Split some triangles across their longest axis, again and again."""
    if not cuts or len(faces) < 2 * _FEWEST_TRIANGLES:
        yield faces
        return
    places = centres[faces]
    order = places[:, np.ptp(places, axis=0).argmax()].argsort(kind="stable")
    for half in np.array_split(faces[order], 2):
        yield from _halved(centres, half, cuts - 1)
