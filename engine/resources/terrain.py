"""Defines `Terrain`, a mesh that is made from a height map."""

import os

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from engine.core import limits
from engine.core.paths import PathLike, from_caller, require_file
from engine.resources.image_data import decode
from engine.resources.mesh import Mesh

SAMPLES = limits.Limit(2049**2, "samples", "make it smaller, or split it into several Terrains")


class Terrain(Mesh):
    """A Terrain is a `Mesh` made from a height map. `App.spawn` gives it a `Collider` too.

    `heights` is an image or its path, or an array with a row for each step along z. The image's
    top is at -z. Black is at y = 0 and white at `height` metres, for 8 bits or 16. Any other array
    is in metres, and is multiplied by `height`.

    `size` is the width along x and the depth along z in metres, or one number for both. With None,
    the samples are 1 m apart. The middle is at the origin, and the UVs span the whole of it once.
    """

    def __init__(
        self,
        heights: PathLike | Image.Image | ArrayLike,
        size: float | tuple[float, float] | None = None,
        height: float = 1,
    ) -> None:
        if isinstance(height, bool | str) or not abs(height) <= limits.LARGEST:
            raise ValueError(f"a Terrain's height must be a finite number, not {height!r}")
        self.heights = samples = _samples_of(heights) * np.float32(height)
        samples.flags.writeable = False
        rows, columns = samples.shape
        self.size = width, depth = _size_of((columns - 1, rows - 1) if size is None else size)
        u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
        along_z, along_x = np.gradient(samples, depth / (rows - 1), width / (columns - 1))
        normals = np.dstack([-along_x, np.ones_like(along_x), -along_z])
        normals /= np.linalg.norm(normals, axis=2, keepdims=True)
        first = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1]
        corners = np.array([0, columns, 1, 1, columns, columns + 1], np.int32)
        super().__init__(
            np.dstack([(u - 0.5) * width, samples, (v - 0.5) * depth]).reshape(-1, 3),
            (first[:, :, None] + corners).reshape(-1, 3),
            normals.reshape(-1, 3),
            np.dstack([u, v]).reshape(-1, 2),
        )

    def height_at(self, x: float, z: float) -> float:
        """Return the height of its surface at a place in its own space, or at the nearest edge."""
        (row, down), (column, across) = (
            _cell_of(at / side + 0.5, count)
            for at, side, count in zip((z, x), self.size[::-1], self.heights.shape, strict=True)
        )
        (a, b), (c, d) = self.heights[row : row + 2, column : column + 2].tolist()
        if down + across <= 1:
            return float(a + (b - a) * across + (c - a) * down)
        return float(d + (c - d) * (1 - across) + (b - d) * (1 - down))

    def __repr__(self) -> str:
        return f"<Terrain of {self.heights.shape[1]}x{self.heights.shape[0]} samples>"


def _cell_of(fraction: float, count: int) -> tuple[int, float]:
    """Return which of the cells between `count` samples holds a fraction, and how far into it."""
    at = min(max(fraction, 0), 1) * (count - 1)
    cell = min(int(at), count - 2)
    return cell, at - cell


def _size_of(size: float | tuple[float, float]) -> tuple[float, float]:
    given = np.asarray(size)
    is_numeric = given.dtype.kind in "iuf" and given.shape in ((), (2,))
    if not (is_numeric and ((given > 0) & (given <= limits.LARGEST)).all()):
        raise ValueError(f"a Terrain's size must be one number above 0, or two, not {size!r}")
    width, depth = np.broadcast_to(given, 2).astype(float).tolist()
    return width, depth


def _samples_of(source: PathLike | Image.Image | ArrayLike) -> NDArray[np.float32]:
    """Return a height map as an array, in which white is 1."""
    if isinstance(source, str | os.PathLike):
        require_file(path := from_caller(source), "height map")
        source = decode(path)
    if isinstance(source, Image.Image):
        SAMPLES.check(source.width * source.height, "the height map")
        if source.mode.startswith("I"):  # Pillow opens some files of 16 bits as 32
            source = np.asarray(source) / 65535
        elif source.mode != "F":
            source = source.convert("L")
    values = np.asarray(source)
    if values.ndim != 2 or min(values.shape) < 2 or values.dtype.kind not in "biuf":
        raise ValueError(
            "a height map must be an image, or numbers in at least 2 rows and 2 columns, "
            f"not {values.dtype} in the shape {values.shape}"
        )
    SAMPLES.check(values.size, "the height map")
    if not (np.abs(values.astype(float)) <= limits.LARGEST).all():
        raise ValueError("a height map's numbers must be finite")
    is_grey = values.dtype.kind == "u" and values.itemsize <= 2
    return values.astype(np.float32) / np.float32(np.iinfo(values.dtype).max if is_grey else 1)
