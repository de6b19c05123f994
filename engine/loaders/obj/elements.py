"""Converts an OBJ file's faces, lines and points to meshes."""

import re
from collections.abc import Iterator

import numpy as np

from engine.core import limits
from engine.loaders.factors import Warn
from engine.loaders.obj.polygons import triangulate
from engine.loaders.obj.statements import Statements, Words
from engine.maths.arrays import Floats, Ints, unit
from engine.resources.mesh import Mesh, has_length

_KINDS = {"f": ("triangles", 3), "l": ("lines", 2), "p": ("points", 1)}
_LISTS = ("v", "vt", "vn")  # in the order of a corner's indices
_UNSMOOTHED = ("", "off", "0")


class Vertices:
    """The file's positions, colours, UVs and normals. Indices count from 1, so row 0 is unused."""

    def __init__(self, file: dict[str, Statements], warn: Warn) -> None:
        rows, counts = file["v"].numbers(3, 6)
        self.positions = _from_one(rows[:, :3])
        self.colors: Floats | None = None
        if (counts >= 6).any():
            darkest, brightest = rows[counts >= 6, 3:].min(), rows[counts >= 6, 3:].max()
            white = 1 if brightest <= 1.5 else 255 if brightest <= 255 else 65535
            if darkest < -0.005 * white or brightest > 1.005 * white:
                warn(f"its vertex colours run from {darkest:g} to {brightest:g}, and are clipped")
            colors = rows[:, 3:] / white
            self.colors = _from_one(np.where(counts[:, None] >= 6, colors.clip(0, 1), 1))
        self.uvs = _from_one(file["vt"].numbers(1, 2)[0]) * (1, -1) + (0, 1)  # OBJ's v runs upwards
        self.normals = _from_one(file["vn"].without_nans().numbers(3, 3)[0])


class Elements:
    """The triangles, lines or points of one keyword. `lines` holds the line number of each."""

    def __init__(self, keyword: str, file: dict[str, Statements], vertices: Vertices) -> None:
        self._mode, least = _KINDS[keyword]
        self._vertices, self._normals = vertices, vertices.normals
        statements = file[keyword]
        words = statements.words()
        sizes = words.counts
        statements.require(sizes >= least, f"it needs {least} or more corners")
        limits.VERTICES.check(len(words.starts))
        self._corners = _corners(statements, words, file)
        self.lines = np.repeat(statements.lines, sizes - least + 1)
        if keyword == "f":
            self._elements, facing = triangulate(vertices.positions[self._corners[0]], sizes)
            groups, of_group = file["s"].in_force(np.array(statements.lines))
            is_smooth = np.array([group.lower() not in _UNSMOOTHED for group in groups])
            self._supply_normals(facing, sizes, of_group * is_smooth[of_group])
        else:
            starts = np.arange(len(words.starts))
            starts = np.delete(starts, sizes.cumsum() - 1) if keyword == "l" else starts
            self._elements = starts[:, None] + np.arange(least)

    def meshes(self, owners: Ints) -> Iterator[Mesh]:
        """Yield the meshes. `owners` gives each element's mesh, numbered from 0 with no gaps."""
        chosen = self._elements[np.argsort(owners, kind="stable")].ravel()
        sizes = np.bincount(owners) * self._elements.shape[1]
        owned_by = np.arange(len(sizes)).repeat(sizes)
        corners = self._corners.take(chosen, axis=1)
        samples, indices = _distinct([owned_by, *corners])
        (position, uv, normal), vertices = corners.take(samples, axis=1), self._vertices
        positions, uvs = vertices.positions.take(position, axis=0), vertices.uvs.take(uv, axis=0)
        normals = self._normals.take(normal, axis=0) if self._mode == "triangles" else None
        colors = None if vertices.colors is None else vertices.colors.take(position, axis=0)
        bounds = owned_by[samples].searchsorted(np.arange(len(sizes) + 1)).tolist()
        for first, end, own in zip(
            bounds, bounds[1:], np.split(indices, sizes.cumsum()), strict=False
        ):
            yield Mesh(
                positions[first:end],
                own - first,
                None if normals is None else normals[first:end],
                uvs[first:end],
                colors=None if colors is None else colors[first:end],
                mode=self._mode,
            )

    def _supply_normals(self, facing: Floats, sizes: Ints, groups: Ints) -> None:
        """Compute the missing normals: smooth within a smoothing group, and flat in group 0."""
        lacking = np.flatnonzero(~has_length(self._normals)[self._corners[2]])
        if not len(lacking):
            return
        faces = np.arange(len(sizes)).repeat(sizes)[lacking]
        shared_by = np.where(groups[faces] > 0, self._corners[0, lacking], faces)
        samples, which = _distinct([groups[faces], shared_by])
        sums = np.column_stack([np.bincount(which, part[faces], len(samples)) for part in facing.T])
        self._corners[2, lacking] = len(self._normals) + which
        self._normals = np.vstack([self._normals, unit(sums.astype(float), (0, 1, 0))])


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
    places = widths.cumsum() - widths + np.arange(3)[:, None]
    corners: Ints = numbers.take(places, mode="clip") * (np.arange(3)[:, None] < widths)
    for row, keyword in zip(corners, _LISTS, strict=True):
        known = file[keyword].lines
        if not known and keyword != "v":  # some exporters write indices for a list they leave out
            row[:] = 0
        is_valid = (row <= len(known)) & ((row != 0) | (keyword != "v"))
        if (row < 0).any():  # negative indices count back from their own line
            before = np.searchsorted(known, statements.lines).repeat(sizes)
            is_valid &= row >= -before
            row += (row < 0) * (before + 1)
        statements.require(is_valid, f"an index is outside the {len(known)} {keyword} lines", sizes)
    return corners


def _distinct(keys: list[Ints]) -> tuple[Ints, Ints]:
    """Group equal columns of `keys`. Return one column's index per group, and each one's group."""
    folded = keys[0]
    for row in keys[1:]:
        if int(folded.max()) * int(row.max() + 1) >= 2**62:
            folded = np.unique(folded, return_inverse=True)[1]
        folded = folded * (row.max() + 1) + row
    distinct, which = np.unique(folded, return_inverse=True)
    samples = np.empty(len(distinct), np.intp)  # `return_index` would need a slower, stable sort
    samples[which] = np.arange(len(which))
    return samples, which


def _from_one(rows: Floats) -> Floats:
    return np.vstack([np.zeros((1, rows.shape[1])), rows])
