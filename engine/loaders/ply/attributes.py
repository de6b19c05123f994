"""Finds a PLY element's vectors, colours and indices, under any of their usual names."""

import numpy as np

from engine.loaders.factors import Warn
from engine.loaders.map_coordinates import origin_along
from engine.loaders.ply.tables import Column, Table
from engine.maths.arrays import Floats, Ints

_POSITIONS = ("x y z",)
NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLORS = ("red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")
_ALPHAS = ("alpha", "a", "diffuse_alpha")
_SPLAT_COLORS = ("f_dc_0 f_dc_1 f_dc_2",)
_FIRST_HARMONIC = 0.28209479  # the constant spherical harmonic, 1 / (2 sqrt(pi))


def columns_of(table: Table, spellings: tuple[str, ...]) -> list[Column]:
    """Return the columns of the first spelling that the table has in full, or none."""
    for names in map(str.split, spellings):
        if all(name in table and table[name].lengths is None for name in names):
            return [table[name] for name in names]
    return []


def vectors_of(table: Table, spellings: tuple[str, ...]) -> Floats | None:
    """Return those columns side by side, or None."""
    columns = [column.values for column in columns_of(table, spellings)]
    return np.stack(columns, axis=1, dtype=np.float32) if columns else None


def positions_of(vertices: Table) -> tuple[list[float], Floats]:
    """Return an origin, and the positions from it."""
    if not (columns := [it.values for it in columns_of(vertices, _POSITIONS)]):
        raise ValueError("it has no vertices with an x, a y and a z")
    origin, positions = [], np.empty((len(columns[0]), 3), np.float32)
    for axis, values in enumerate(columns):
        origin.append(origin_along(values))
        positions[:, axis] = values - np.float64(origin[axis]) if origin[axis] else values
    return origin, positions


def colors_of(table: Table, warn: Warn) -> Floats | None:
    """Return each row's colour from 0 to 1, with alpha if any is translucent, or None."""
    if (harmonics := vectors_of(table, _SPLAT_COLORS)) is not None:
        warn("its Gaussian splats are drawn as points")
        return np.nan_to_num(0.5 + _FIRST_HARMONIC * harmonics).clip(0, 1)
    if not (columns := columns_of(table, _COLORS)):
        return None
    colors = _levels(columns, warn)
    if alpha := columns_of(table, _ALPHAS):
        opacity = _levels(alpha, warn)
        if opacity.any() and opacity.min() < 1:  # exporters that have no alpha may write 0
            return np.hstack([colors, opacity])
    return colors


def indices_of(column: Column, count: int, lowest: int = 0) -> Ints:
    """Return a column as indices of `count` vertices. Raise ValueError if one is not."""
    values = column.values
    is_valid = (values >= lowest) & (values < count)
    if values.dtype.kind == "f":
        is_valid &= values == values.round()
    if not is_valid.all():
        raise ValueError(f"an index is {values[is_valid.argmin()]:g}, of {count} vertices")
    return values.astype(np.int32)


def _levels(columns: list[Column], warn: Warn) -> Floats:
    levels = np.nan_to_num(np.stack([it.values for it in columns], axis=1, dtype=np.float32))
    kind, darkest, brightest = columns[0].kind, float(levels.min()), float(levels.max())
    if kind == "b":  # written as unsigned bytes, whatever the header says
        return levels % 256 / np.float32(255)
    is_fraction = kind in "efd" and brightest <= 1.5
    white = 1 if is_fraction else 255 if kind == "B" or brightest <= 255 else 65535
    if darkest < -0.005 * white or brightest > 1.005 * white:
        warn(f"its colours run from {darkest:g} to {brightest:g}, and are clipped")
    return (levels / np.float32(white)).clip(0, 1)
