"""Defines `Mesh`, which holds validated vertex arrays, and works out its normals and bounds."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from engine.core.limits import LARGEST
from engine.maths.arrays import Floats, Ints, Mask, unit
from engine.resources.resource import Resource

DENSE = 2000  # triangles: a mesh with this many gets levels of detail
_CORNERS = {"triangles": 3, "lines": 2, "points": 1}


class Mesh(Resource):
    """A Mesh is geometry made from arrays. Give it to `App.spawn` or to a `MeshRef`.

    `positions` is (n, 3), in metres. `indices` is (m, 3) or flat; without it, every three positions
    are a triangle. Triangles are counter-clockwise, seen from outside. With a `mode` of "lines" or
    "points", an element has two corners or one.

    `normals` is (n, 3); without it, shading is smooth across shared vertices and flat elsewhere.
    `uvs` and `second_uvs` are (n, 2), with (0, 0) at an image's top left. `tangents` is (n, 4), as
    in glTF. `colors` is (n, 3) or (n, 4), from 0 to 1.

    Each array can be read as the attribute of that name, but not changed. To change a shape, assign
    a new Mesh to `MeshRef.mesh`.
    """

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        *,
        second_uvs: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        mode: str = "triangles",
    ) -> None:
        super().__init__()
        if mode not in _CORNERS:
            raise ValueError(f"a Mesh's mode must be one of {', '.join(_CORNERS)}, not {mode!r}")
        self.mode = mode
        self.positions = _attribute("positions", positions, (3,))
        count = len(self.positions)
        self.indices = _elements(np.arange(count) if indices is None else indices, count, mode)
        if normals is None:
            normals = smooth_normals(self.positions, self.indices)
        self.normals = _attribute("normals", normals, (3,), count)
        if not has_length(self.normals).all():
            raise ValueError("Mesh normals must not be zero: leave them out to have them computed")
        self.uvs = _attribute("uvs", np.zeros((count, 2)) if uvs is None else uvs, (2,), count)
        self.second_uvs = _optional_attribute("second_uvs", second_uvs, (2,), count)
        self.tangents = _optional_attribute("tangents", tangents, (4,), count)
        self.colors = _optional_attribute("colors", colors, (3, 4), count)
        if self.colors is not None and not 0 <= self.colors.min() <= self.colors.max() <= 1:
            raise ValueError(f"Mesh colors must be from 0 to 1, not up to {self.colors.max():g}")

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.indices)} {self.mode}>"


# What another process has worked out for a mesh, by name, so that its upload stalls no frame.
made_ahead: WeakKeyDictionary[Mesh, dict[str, Any]] = WeakKeyDictionary()


def bounding_box(mesh: Mesh) -> Floats:
    """Return the centre and the half-size of a mesh's bounding box, as six numbers."""
    axes = np.ascontiguousarray(mesh.positions.T, np.float64)
    low, high = axes.min(axis=1), axes.max(axis=1)
    return np.asarray(np.concatenate([low + high, high - low]) / 2)


def bulges(mesh: Mesh) -> Floats:
    """Return, for each vertex, how far its triangles lie under the curve that the normals describe.

    Shadows are looked up from that curve. Facets would otherwise shade each other in steps where
    the light grazes them.
    """
    if mesh in made_ahead:
        return np.asarray(made_ahead[mesh]["bulges"])
    heights = np.zeros(len(mesh.positions), np.float32)
    if mesh.mode != "triangles":
        return heights
    start, end = mesh.indices.ravel(), np.roll(mesh.indices, 1, axis=1).ravel()
    edges, normal_changes = (
        values.take(end, axis=0) - values.take(start, axis=0)
        for values in (mesh.positions, unit(mesh.normals, (0, 1, 0)).astype(np.float32))
    )
    # An arc rises an eighth of this over its chord, and a third more over a triangle's middle.
    rise = np.einsum("ij,ij->i", edges, normal_changes).reshape(-1, 3).max(axis=1) / 6
    np.maximum.at(heights, start, rise.repeat(3))
    return heights


def has_length(vectors: Floats) -> Mask:
    """Return which rows of an (n, 3) array are not zero."""
    return np.asarray((vectors[:, 0] != 0) | (vectors[:, 1] != 0) | (vectors[:, 2] != 0))


def face_normals(positions: Floats, triangles: Ints) -> Floats:
    """Return each triangle's normal. Its length is twice the triangle's area."""
    a, b, c = positions.take(triangles.T, axis=0).astype(np.float64)
    return np.cross(b - a, c - a)


def smooth_normals(positions: Floats, elements: Ints) -> Floats:
    """Return unit vertex normals, weighted by the faces' areas. Lines and points face +Y."""
    sums = np.zeros(positions.shape)
    if elements.shape[1] == 3:
        for axis, part in enumerate(face_normals(positions, elements).T):
            sums[:, axis] = np.bincount(elements.ravel(), part.repeat(3), len(positions))
    return unit(sums, (0, 1, 0))


def _attribute(
    name: str, values: ArrayLike, widths: tuple[int, ...], count: int | None = None
) -> Floats:
    shapes = " or ".join(f"({count or 'n'}, {width})" for width in widths)
    rule = f"Mesh {name} must be numbers in the shape {shapes}"
    try:
        is_ready = getattr(values, "dtype", None) == np.float32
        array = np.asarray(values, np.float32 if is_ready else np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{rule}: {error}") from None
    if array.ndim != 2 or array.shape[1] not in widths or len(array) != (count or len(array) or 1):
        raise ValueError(f"{rule}, not {array.shape}")
    if not -LARGEST <= array.min() <= array.max() <= LARGEST:
        row = int((np.abs(array) <= LARGEST).all(axis=1).argmin())
        raise ValueError(
            f"Mesh {name} must be finite and under 1e12, but row {row} is {array[row].tolist()}"
        )
    array = array.astype(np.float32, order="C")
    array.flags.writeable = False
    return array


def _optional_attribute(
    name: str, values: ArrayLike | None, widths: tuple[int, ...], count: int
) -> Floats | None:
    return None if values is None else _attribute(name, values, widths, count)


def _elements(indices: ArrayLike, vertex_count: int, mode: str) -> Ints:
    array, corners = np.asarray(indices), _CORNERS[mode]
    if not array.size or array.size % corners or array.shape[1:] not in ((), (corners,)):
        wanted = ("one corner", "two corners", "three corners")[corners - 1]
        raise ValueError(f"a Mesh needs {wanted} a {mode[:-1]}, not the shape {array.shape}")
    if array.dtype.kind not in "iu":
        raise ValueError(f"Mesh indices must be whole numbers, not {array.dtype}")
    for extreme in (array.min(), array.max()):
        if not 0 <= extreme < vertex_count:
            raise ValueError(f"Mesh indices must be from 0 to {vertex_count - 1}, not {extreme}")
    elements = array.astype(np.uint32, order="C").reshape(-1, corners)
    elements.flags.writeable = False
    return elements
