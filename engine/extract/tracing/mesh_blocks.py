"""Turns meshes into blocks of texels: a tree for each octant, and then the polygons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.extract.tracing import layout
from engine.extract.tracing.layout import POLYGON, POLYGON_TEXELS, Texels
from engine.maths import bvh
from engine.maths.arrays import Floats, Ints, Mask
from engine.resources.mesh import Mesh
from engine.resources.simplification import simplified

_FLATNESS = 3e-7  # how far a quad's fourth corner may be off its plane, where the mesh is -1 to 1
_THINNEST = 1e-3  # of a mesh's bounds, as a share of their longest side
_Hashes = NDArray[np.uint64]


class MeshDetails(NamedTuple):
    """What an instance needs to know of its mesh's block."""

    centre: Floats  # with `half_size`, the box that the block's -1 to 1 stands for
    half_size: Floats
    polygons: int
    is_solid: bool  # closed and facing outwards
    has_alpha: bool  # in its vertex colours
    has_second_uvs: bool
    nodes: int = 0  # in each octant's tree

    @property
    def stride(self) -> int:
        """The texels in a polygon's record."""
        return POLYGON_TEXELS + 2 * self.has_second_uvs


MeshBlock = tuple[Texels, MeshDetails]


def mesh_blocks(requests: Sequence[tuple[Mesh, int]]) -> list[MeshBlock]:
    """Return the block of each mesh, with no more than its number of triangles.

    The meshes are worked on together, since a small one costs little but the calls to numpy.
    """
    meshes = [mesh for mesh, _ in requests]
    lengths = np.array([len(mesh.positions) for mesh in meshes])
    starts = lengths.cumsum() - lengths
    positions = np.concatenate([mesh.positions for mesh in meshes]) + np.float32(0)  # -0 becomes 0
    low = np.minimum.reduceat(positions, starts).astype(np.float64)
    high = np.maximum.reduceat(positions, starts).astype(np.float64)
    centres, halves = (low + high) / 2, (high - low) / 2
    halves = np.maximum(halves, _THINNEST * halves.max(axis=1, keepdims=True) + 1e-20)
    points = (positions - centres.repeat(lengths, axis=0)) / halves.repeat(lengths, axis=0)
    hashes = _hashes(positions)
    is_solid = _are_solid(points, hashes, *_joined([mesh.indices for mesh in meshes], starts))

    colors = np.full((len(points), 4), 255, np.uint8)
    uvs = np.zeros((len(points), 2, 2), np.float32)
    normals = np.concatenate([mesh.normals for mesh in meshes]) * halves.repeat(lengths, axis=0)
    kept, errors = [], np.zeros(len(points))
    for (mesh, most), start, half in zip(requests, starts.tolist(), halves, strict=True):
        own = slice(start, start + len(mesh.positions))
        uvs[own, 0] = mesh.uvs
        if mesh.second_uvs is not None:
            uvs[own, 1] = mesh.second_uvs
        if mesh.colors is not None:
            colors[own, : mesh.colors.shape[1]] = 255 * mesh.colors + 0.5
        indices = mesh.indices
        if len(indices) > most:
            moved, indices, errors[own] = simplified(points[own] * half, indices, most)
            points[own] = (moved / half).clip(-1, 1)
        kept.append(indices)
    triangles, owners = _joined(kept, starts)
    a, b, c = points.take(triangles.T, axis=0)
    has_area = np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-14
    triangles, owners = triangles[has_area], owners[has_area]

    numbers = np.arange(len(meshes), dtype=np.uint32).repeat(lengths)[:, None]
    identities = _hashes(points.astype(np.float32), uvs.reshape(-1, 4), colors, numbers)
    corners, rows, far_corners, firsts = _polygons(points, identities, triangles)
    owners = owners[firsts]
    counts = np.bincount(owners, minlength=len(meshes))
    records = np.zeros(len(corners), POLYGON)
    records["rows"], records["far_corner"] = rows, far_corners
    records["depth"] = errors[corners].max(axis=1) * np.linalg.norm(
        rows[:, 2, :3] / halves[owners], axis=1
    )
    records["number"] = np.arange(len(corners)) - (counts.cumsum() - counts)[owners]
    records["colors"], records["uvs"] = colors[corners], uvs[corners].transpose(0, 2, 3, 1)
    records["normals"] = _packed_directions(normals)[corners]

    has_alpha = np.minimum.reduceat(colors[:, 3], starts) < 255
    has_second_uvs = [mesh.second_uvs is not None for mesh in meshes]
    facts = counts.tolist(), is_solid.tolist(), has_alpha.tolist(), has_second_uvs
    details = [MeshDetails(*each) for each in zip(centres, halves, *facts, strict=True)]
    outlines = points.take(corners.T, axis=0)
    boxes = np.vstack([outlines.min(axis=0).T, outlines.max(axis=0).T])
    return _laid_out(records, boxes, owners, details)


def polygons_of(texels: Texels, details: MeshDetails, part: slice) -> NDArray[np.void]:
    """Return a copy of some of the polygons in a mesh's block."""
    stored = texels[bvh.OCTANTS * details.nodes :][: details.polygons * details.stride]
    stored = stored.reshape(-1, 4 * details.stride)[part]
    words = np.zeros((len(stored), POLYGON.itemsize // 4), np.uint32)
    words[:, : 4 * details.stride] = stored
    return words.view(POLYGON)[:, 0]


def _laid_out(
    records: NDArray[np.void], boxes: Floats, owners: Ints, details: list[MeshDetails]
) -> list[MeshBlock]:
    """Build the meshes' trees, and return their blocks."""
    spare = np.zeros((1, 4), np.uint32)  # so that no block is empty
    if not len(records):
        return [(spare, each) for each in details]
    counts, strides = np.array([(it.polygons, it.stride) for it in details]).T
    shapes = np.array([it.half_size / it.half_size.max() for it in details])
    forest = bvh.finished(bvh.build(boxes * np.tile(shapes[owners], 2).T, counts[counts > 0]))
    nodes = np.bincount(owners[forest.firsts], minlength=len(details))
    addresses = bvh.OCTANTS * nodes[owners] + strides[owners] * records["number"]
    reach = layout.cells(np.vstack([-boxes[:3], boxes[3:]])).take(np.append(forest.leaves, 0), 1)
    node_texels = layout.node_texels(forest.maxima(reach), layout.links(forest, addresses))
    trees = np.split(node_texels.take(forest.orders, axis=0), nodes.cumsum()[:-1], axis=1)
    polygons = np.split(layout.as_texels(records).reshape(len(records), -1, 4), counts.cumsum())
    return [
        (
            np.concatenate([tree.reshape(-1, 4), own[:, : each.stride].reshape(-1, 4), spare]),
            each._replace(nodes=tree.shape[1]),
        )
        for tree, own, each in zip(trees, polygons, details, strict=False)
    ]


def _packed_directions(vectors: Floats) -> Ints:
    """Return each vector's direction in 10 bits an axis."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-30)
    parts = (vectors / lengths * 511 + 511.5).astype(np.uint32)
    return np.asarray(parts[:, 0] | parts[:, 1] << 10 | parts[:, 2] << 20)


def _joined(indices: list[Ints], starts: Ints) -> tuple[Ints, Ints]:
    """Return several meshes' triangles as one array, and the mesh that each belongs to."""
    owners = np.arange(len(indices)).repeat([len(each) for each in indices])
    return np.concatenate(indices).astype(np.intp) + starts[owners, None], owners


def _polygons(
    points: Floats, identities: _Hashes, triangles: Ints
) -> tuple[Ints, Floats, Floats, Ints]:
    """Join the pairs of triangles that share their longest edge and make a flat, convex quad.

    Returns each polygon's four vertices, its matrix, its far corner and its first triangle.
    """
    a, b, c = points.take(triangles.T, axis=0)
    apexes = np.stack([((p - q) ** 2).sum(axis=1) for p, q in ((b, c), (c, a), (a, b))]).argmax(0)
    triangles = np.take_along_axis(triangles, (apexes[:, None] + np.arange(3)) % 3, axis=1)
    a, b, c = points.take(triangles.T, axis=0)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1, keepdims=True)
    normals /= areas
    duals = np.cross(c - a, normals) / areas, np.cross(normals, b - a) / areas
    linear = np.stack([*duals, normals], axis=1)
    rows = np.dstack([linear, -np.einsum("nij,nj->ni", linear, a)])

    start, end = identities[triangles[:, 1]], identities[triangles[:, 2]]
    order = np.argsort(start + end, kind="stable")
    first, second = order[:-1], order[1:]
    is_shared = (start[first] == end[second]) & (end[first] == start[second])
    first, second = first[is_shared], second[is_shared]
    far = np.einsum("nij,nj->ni", linear[first], a[second] - a[first])
    is_quad = (np.abs(far[:, 2]) < _FLATNESS) & (far[:, 0] + far[:, 1] > 1.05)
    is_quad &= ((far[:, :2] > 0.05) & (far[:, :2] < 20)).all(axis=1)
    is_quad &= ~np.isin(first, second[is_quad])  # more than two triangles may share an edge
    first, second = first[is_quad], second[is_quad]

    corners, far_corners = triangles[:, (0, 1, 1, 2)], np.full((len(triangles), 2), 0.5)
    corners[first, 2], far_corners[first] = triangles[second, 0], far[is_quad, :2]
    kept = np.delete(np.arange(len(triangles)), second)
    return corners[kept], rows[kept], far_corners[kept], kept


def _are_solid(points: Floats, hashes: _Hashes, triangles: Ints, owners: Ints) -> Mask:
    """Return which meshes are closed and face outwards."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    # Each edge adds a number that the same edge takes away when it is walked the other way.
    start, end = hashes[triangles], hashes[triangles[:, (1, 2, 0)]]
    balance = (_mixed(start) * end - _mixed(end) * start).sum(axis=1)
    a, b, c = points.take(triangles.T, axis=0)
    volumes = np.add.reduceat(np.einsum("ni,ni->n", a, np.cross(b, c)), starts)
    return np.asarray((np.add.reduceat(balance, starts) == 0) & (volumes > 1e-9))


def _hashes(*arrays: NDArray[np.generic]) -> _Hashes:
    """Return a hash of each row of these arrays, taken together."""
    hashes = np.ones(len(arrays[0]), np.uint64)
    for array in arrays:
        for column in array.view(np.uint32).T:
            hashes = _mixed(hashes + column)
    return hashes


def _mixed(values: _Hashes) -> _Hashes:
    values = values * np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
    return values ^ values >> np.uint64(29)
