"""Converts a PLY file's faces and triangle strips to meshes."""

from collections.abc import Iterator

import numpy as np

from engine.core import limits
from engine.loaders.factors import Warn
from engine.loaders.ply import attributes
from engine.loaders.ply.tables import Column, Table
from engine.loaders.polygons import creased_normals, summed_normals, triangulate
from engine.loaders.welding import weld
from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import Mesh, has_length


def surfaces(tables: dict[str, Table], positions: Floats, warn: Warn) -> Iterator[tuple[int, Mesh]]:
    """Yield the number of each texture that faces use, with the mesh of those faces."""
    if "face" in tables:
        yield from _meshes(tables["vertex"], tables["face"], positions, warn)
    if "tristrips" in tables:
        faces = _faces_of_strips(tables["tristrips"], len(positions))
        yield from _meshes(tables["vertex"], faces, positions, warn)


def _meshes(
    vertices: Table, faces: Table, positions: Floats, warn: Warn
) -> Iterator[tuple[int, Mesh]]:
    column, sizes = _corner_lists(faces)
    is_polygon = sizes >= 3
    if not is_polygon.all():
        warn("faces of fewer than three corners are left out")
    if not is_polygon.any():
        return
    corners = attributes.indices_of(column, len(positions))[is_polygon.repeat(sizes)]
    limits.VERTICES.check(len(corners) // 6)
    by_corner = _corner_attributes(faces, sizes, warn)
    by_vertex = {
        "uvs": attributes.vectors_of(vertices, attributes.UVS),
        "colors": attributes.colors_of(vertices, warn),
        "normals": attributes.vectors_of(vertices, attributes.NORMALS),
    }
    sizes = sizes[is_polygon]
    triangles, facing = triangulate(positions, corners, sizes)
    if by_vertex["colors"] is not None:
        by_corner.pop("colors", None)
    if by_vertex["normals"] is None and by_vertex["colors"] is None:
        by_corner["normals"] = creased_normals(facing, corners, sizes)
    else:  # a mesh with vertex colours is usually a scan, whose noise would count as creases
        by_vertex["normals"] = _whole_normals(
            by_vertex["normals"], len(positions), facing, corners, sizes
        )
    arrays = {name: it for name, it in by_vertex.items() if it is not None}
    arrays["positions"] = positions
    textures = np.zeros(len(triangles), np.int64)
    for numbers in attributes.columns_of(faces, ("texnumber",)):
        textures = numbers.values[is_polygon].astype(np.int64).repeat(sizes - 2)
    order = np.argsort(textures, kind="stable")
    used, firsts = np.unique(textures[order], return_index=True)
    limits.ENTITIES.check(len(used))
    for texture, own in zip(used.tolist(), np.split(order, firsts[1:]), strict=True):
        chosen = triangles.take(own, axis=0).ravel()
        points = corners.take(chosen)
        if by_corner or len(used) > 1:
            samples, indices = weld(points, [it.take(chosen, axis=0) for it in by_corner.values()])
            limits.VERTICES.check(len(samples))
            found = {name: it.take(points[samples], axis=0) for name, it in arrays.items()}
            found |= {name: it.take(chosen[samples], axis=0) for name, it in by_corner.items()}
        else:
            found, indices = arrays, points
        uvs = found["uvs"] * (1, -1) + (0, 1) if "uvs" in found else None  # PLY's v runs upwards
        colors = found.get("colors")
        yield texture, Mesh(found["positions"], indices, found["normals"], uvs, colors=colors)


def _corner_lists(table: Table) -> tuple[Column, Ints]:
    column = table.get("vertex_indices") or table.get("vertex_index")
    if column is None or column.lengths is None:
        raise ValueError("its faces have no list called vertex_indices")
    return column, column.lengths


def _corner_attributes(faces: Table, sizes: Ints, warn: Warn) -> dict[str, Floats]:
    """Return the UVs and the colours that faces give their corners."""
    found, kept = {}, sizes * (sizes >= 3)
    if (colors := attributes.colors_of(faces, warn)) is not None:
        found["colors"] = colors.repeat(kept, axis=0)
    if (column := faces.get("texcoord")) and column.lengths is not None and len(column.values):
        is_mapped = column.lengths > 0
        if (column.lengths != 2 * sizes * is_mapped).any():
            raise ValueError("a face's texcoord needs two numbers for each of its corners")
        uvs = np.zeros((sizes.sum(), 2), np.float32)
        uvs[is_mapped.repeat(sizes)] = column.values.reshape(-1, 2)
        found["uvs"] = uvs[(kept > 0).repeat(sizes)]
    return found


def _whole_normals(
    given: Floats | None, count: int, facing: Floats, corners: Ints, sizes: Ints
) -> Floats:
    """Return the vertex normals, with a smooth one for each that is missing, zero or not finite."""
    normals = np.zeros((count, 3), np.float32) if given is None else given
    is_lacking = ~(has_length(normals) & np.isfinite(normals).all(axis=1))
    if is_lacking.any():
        smooth = np.tile(np.array([0, 1, 0], np.float32), (count, 1))
        summed = summed_normals(facing, np.arange(len(sizes)).repeat(sizes), corners)
        smooth[: len(summed)] = summed
        normals[is_lacking] = smooth[is_lacking]
    return normals


def _faces_of_strips(strips: Table, count: int) -> Table:
    """Return the triangles of strips. An index of -1 starts a new strip."""
    column, lengths = _corner_lists(strips)
    indices = np.insert(attributes.indices_of(column, count, -1), lengths.cumsum() - lengths, -1)
    places = np.arange(len(indices))
    along = places - np.maximum.accumulate(np.where(indices < 0, places, 0))
    last = np.flatnonzero(along >= 3)
    is_turned = 1 - along[last] % 2
    a, b, c = indices[last - 2 + is_turned], indices[last - 1 - is_turned], indices[last]
    triangles = np.column_stack([a, b, c])[(a != b) & (b != c) & (a != c)]
    return {"vertex_indices": Column(triangles.ravel(), "i", np.full(len(triangles), 3))}
