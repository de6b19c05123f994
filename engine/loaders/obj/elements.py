"""Converts an OBJ file's faces, lines and points to meshes."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.core import limits
from engine.loaders.factors import Warn
from engine.loaders.map_coordinates import measured_from, origin_of, shared_origin
from engine.loaders.obj.statements import Statements, Words
from engine.loaders.polygons import summed_normals, triangulate
from engine.loaders.welding import FEW_CORNERS, distinct
from engine.maths.arrays import Floats, Ints, unit
from engine.resources.mesh import Mesh, has_length

_KINDS = {"f": ("triangles", 3), "l": ("lines", 2), "p": ("points", 1)}
_LISTS = ("v", "vt", "vn")  # in the order of a corner's indices
_UNSMOOTHED = ("", "off", "0")

PlacedMesh = tuple[list[float], Mesh]  # where its origin lies, and the mesh


class Vertices:
    """The file's positions, colours, UVs and normals. Indices count from 1, so row 0 is unused."""

    def __init__(self, file: dict[str, Statements], warn: Warn) -> None:
        rows, counts = file["v"].numbers(3, 6)
        self.positions = _from_one(rows[:, :3], np.float64)
        self._origin = shared_origin(self.positions[1:])
        self._as_drawn = measured_from(self._origin or [0, 0, 0], self.positions)
        self.colors: Floats | None = None
        if (counts >= 6).any():
            darkest, brightest = rows[counts >= 6, 3:].min(), rows[counts >= 6, 3:].max()
            white = 1 if brightest <= 1.5 else 255 if brightest <= 255 else 65535
            if darkest < -0.005 * white or brightest > 1.005 * white:
                warn(f"its vertex colours run from {darkest:g} to {brightest:g}, and are clipped")
            colors = rows[:, 3:] / white
            self.colors = _from_one(np.where(counts[:, None] >= 6, colors.clip(0, 1), 1))
        self.uvs = _from_one(file["vt"].numbers(1, 2)[0])
        self.uvs[:, 1] = 1 - self.uvs[:, 1]  # OBJ's v runs upwards
        self.normals = _from_one(file["vn"].without_nans().numbers(3, 3)[0])

    def placed(self, chosen: Ints) -> tuple[list[float], Floats]:
        """Return an origin for the mesh of some vertices, and their positions from it."""
        if self._origin:
            return self._origin, self._as_drawn.take(chosen, axis=0)
        origin = origin_of(positions := self.positions.take(chosen, axis=0))
        return origin, measured_from(origin, positions)


class Elements:
    """The triangles, lines or points of one keyword. `lines` holds the line number of each."""

    def __init__(self, keyword: str, file: dict[str, Statements], vertices: Vertices) -> None:
        self._mode, least = _KINDS[keyword]
        self._vertices, self._normals = vertices, vertices.normals
        statements = file.pop(keyword)  # its text is large, and is not needed again
        self._corners, sizes = _all_corners(statements, least, file)
        self.lines = statements.lines.repeat(sizes - least + 1)
        self._is_flat = False  # whether each face has a normal of its own, and shares no vertex
        if keyword == "f":
            self._elements, facing = triangulate(vertices.positions, self._corners[0], sizes)
            groups, of_group = file["s"].in_force(statements.lines)
            is_smooth = np.array([group.lower() not in _UNSMOOTHED for group in groups])
            self._supply_normals(facing, sizes, of_group * is_smooth[of_group])
        else:
            starts = np.arange(self._corners.shape[1])
            starts = np.delete(starts, sizes.cumsum() - 1) if keyword == "l" else starts
            self._elements = starts[:, None] + np.arange(least)

    def meshes(self, owners: Ints) -> Iterator[PlacedMesh]:
        """Yield the meshes. `owners` gives each element's mesh, numbered from 0 with no gaps."""
        elements, ends = self._elements, np.bincount(owners).cumsum()
        if len(ends) > 1:
            elements = elements.take(np.argsort(owners, kind="stable"), axis=0)
        corners, ends = elements.ravel(), ends * elements.shape[1]
        if len(corners) > FEW_CORNERS * len(ends):
            for own in np.split(corners, ends[:-1]):
                yield self._mesh(*self._shared(own))
            return
        # Small meshes are welded all at once. Their vertices come out in their order.
        sizes = np.diff(ends, prepend=0)
        mesh_numbers = np.arange(len(ends), dtype=np.int32).repeat(sizes)
        shared, indices = self._shared(corners, mesh_numbers)
        firsts = np.minimum.reduceat(indices, ends - sizes)
        indices = indices - firsts.repeat(sizes)
        yield from map(
            self._mesh, np.split(shared, firsts[1:], axis=1), np.split(indices, ends[:-1])
        )

    def _mesh(self, corners: Ints, indices: Ints) -> PlacedMesh:
        """Return the mesh whose vertices are these corners."""
        position, uv, normal = corners
        vertices = self._vertices
        if uv.any():
            uvs = vertices.uvs.take(uv, axis=0)
        else:
            uvs = np.broadcast_to(vertices.uvs[0], (len(uv), 2))
        origin, positions = vertices.placed(position)
        return origin, Mesh(
            positions,
            indices,
            self._normals.take(normal, axis=0) if self._mode == "triangles" else None,
            uvs,
            colors=None if vertices.colors is None else vertices.colors.take(position, axis=0),
            mode=self._mode,
        )

    def _shared(self, chosen: Ints, *more_keys: Ints) -> tuple[Ints, Ints]:
        """Return the distinct corners among `chosen`, as (3, n), and the index of each in those."""
        if self._is_flat and len(chosen) == self._elements.size and not more_keys:
            return self._corners, chosen
        corners = self._corners.take(chosen, axis=1)
        keys = [chosen] if self._is_flat else sorted(corners, key=np.ptp, reverse=True)
        samples, indices = distinct([*keys, *more_keys])
        return corners.take(samples, axis=1), indices

    def _supply_normals(self, facing: Floats, sizes: Ints, groups: Ints) -> None:
        """Compute the missing normals: smooth within a smoothing group, and flat in group 0."""
        position, _, normal = self._corners
        is_lacking = ~has_length(self._normals).take(normal)
        if not is_lacking.any():
            return
        faces = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        is_smooth = (groups > 0).repeat(sizes) & is_lacking
        normals = [self._normals, unit(facing, (0, 1, 0))]
        np.add(faces, len(self._normals), out=normal, where=is_lacking)
        if is_smooth.any():
            faces = faces[is_smooth]
            _, which = distinct([position[is_smooth], groups[faces]])
            normal[is_smooth] = sum(map(len, normals)) + which
            normals.append(summed_normals(facing, faces, which))
        self._normals = np.vstack(normals, dtype=np.float32)
        self._is_flat = bool(is_lacking.all() and not is_smooth.any())


def _all_corners(
    statements: Statements, least: int, file: dict[str, Statements]
) -> tuple[Ints, Ints]:
    """Return the corners of all the statements, and how many each statement has."""
    corners, sizes, count = [], [], 0
    for batch in statements.batches():
        words = batch.words()
        batch.require(words.counts >= least, f"it needs {least} or more corners")
        limits.VERTICES.check(count := count + len(words.starts))
        corners.append(_corners(batch, words, file).astype(np.int32))
        sizes.append(words.counts)
    return np.hstack(corners), np.concatenate(sizes)


def _corners(statements: Statements, words: Words, file: dict[str, Statements]) -> Ints:
    """Return each corner's position, UV and normal index as (3, n), from 1. 0 means none."""
    letters, starts, sizes = words
    slashes = np.flatnonzero(np.frombuffer(letters, np.uint8) == ord("/"))
    widths = 1 + np.diff(slashes.searchsorted(starts), append=len(slashes))
    statements.require(widths <= 3, "a corner has more than three indices", sizes)
    filled = letters.replace(b"//", b"/0/")
    numbers = statements.parsed(filled.replace(b"/", b" "), np.int64, "an index")
    if len(numbers) < widths.sum():  # a corner begins or ends with a slash
        filled = re.sub(rb"(?<=\s)(?=/)|(?<=/)(?![^\s/])", b"0", letters)
        numbers = statements.parsed(filled.replace(b"/", b" "), np.int64, "an index")
    corners = np.zeros((3, len(starts)), np.int64)
    if (widths == widths[0]).all():
        corners[: widths[0]] = numbers.reshape(len(starts), -1).T
    else:
        corners.T[np.arange(3) < widths[:, None]] = numbers
    for row, keyword in zip(corners, _LISTS, strict=True):
        known = file[keyword].lines
        if (
            not len(known) and keyword != "v"
        ):  # some exporters write indices for a list they leave out
            row[:] = 0
        is_valid = (row <= len(known)) & ((row != 0) | (keyword != "v"))
        if (row < 0).any():  # negative indices count back from their own line
            before = np.searchsorted(known, statements.lines).repeat(sizes)
            is_valid &= row >= -before
            row += (row < 0) * (before + 1)
        statements.require(is_valid, f"an index is outside the {len(known)} {keyword} lines", sizes)
    return corners


def _from_one(rows: Floats, kind: type[Any] = np.float32) -> Floats:
    return np.vstack([np.zeros((1, rows.shape[1])), rows], dtype=kind)
