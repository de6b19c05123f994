"""Reads and writes the fields that clips animate, in many rows of a component's table at once.

A track's name says which field it animates: "position", "rotation", "scale", "weights", one weight
as in "weights.2", a number or colour as in "Material.roughness", or a map's option as in
"Material.color_map.offset".
"""

import numpy as np

from engine.components import Camera, LightComponent, Material, Morph, Record, Transform
from engine.components.animation import MORPH_WEIGHTS
from engine.components.fields import Limited, ResourceField
from engine.components.record import fields_of, table_of
from engine.core.limits import BRIGHTEST_SPECULAR
from engine.maths.arrays import Floats, Ints
from engine.maths.color import linear_to_srgb, to_working_space
from engine.resources.texture_map import TextureMap, binding_numbered

_KINDS = {kind.__name__: kind for kind in (Camera, LightComponent, Material)}


class AnimatedField:
    """Stands for a field whose values are stored as a clip has them. Values have a row each."""

    def __init__(self, kind: type[Record], name: str) -> None:
        self.kind, self.name, self._table = kind, name, table_of(kind)

    def read(self, rows: Ints) -> Floats:
        column = self._table.columns[self.name]
        return np.asarray(column[rows] if column.ndim > 1 else column[rows, None])

    def write(self, rows: Ints, values: Floats) -> None:
        self._table.write(self.name, rows, values)

    def allowed(self, values: Floats) -> Floats:
        """Return the nearest values that the field can hold. A spline may overshoot."""
        return values


def animated_field(track: str, width: int) -> AnimatedField:
    """Return the field that a track's name stands for. `width` is the track's."""
    match track.split("."):
        case ["weights", *index]:
            return _Weights(int(index[0]) if index else 0, width)
        case [_, name, option]:
            return _MapOption(name, option, width)
        case [kind, name]:
            return (_Number if width == 1 else _Color)(_KINDS[kind], name)
    return AnimatedField(Transform, track)


class _Weights(AnimatedField):
    def __init__(self, first: int, width: int) -> None:
        super().__init__(Morph, "weights")
        self._first, self._width = first, width

    def read(self, rows: Ints) -> Floats:
        values = np.zeros((len(rows), self._width))
        for into, row in zip(values, rows.tolist(), strict=True):
            weights = MORPH_WEIGHTS.at(row)[self._first : self._first + self._width]
            into[: len(weights)] = weights
        return values

    def write(self, rows: Ints, values: Floats) -> None:
        for row, weights in zip(rows.tolist(), values.tolist(), strict=True):
            old = MORPH_WEIGHTS.at(row)
            new = (*old[: self._first], *weights, *old[self._first + self._width :])
            MORPH_WEIGHTS.put(row, new[: len(old)])


class _Number(AnimatedField):
    def read(self, rows: Ints) -> Floats:
        return np.nan_to_num(super().read(rows))  # a game may have set it to None

    def write(self, rows: Ints, values: Floats) -> None:
        super().write(rows, self.allowed(values)[:, 0])

    def allowed(self, values: Floats) -> Floats:
        field = fields_of(self.kind)[self.name]
        assert isinstance(field, Limited)
        return values.clip(*field.limits)


class _Color(AnimatedField):
    """Clips interpolate colours in linear light, and components hold them in sRGB."""

    def __init__(self, kind: type[Record], name: str) -> None:
        super().__init__(kind, name)
        self._brightest = BRIGHTEST_SPECULAR if name == "specular_color" else 1

    def read(self, rows: Ints) -> Floats:
        return to_working_space(super().read(rows), linear=True)

    def write(self, rows: Ints, values: Floats) -> None:
        super().write(rows, linear_to_srgb(values, self._brightest))

    def allowed(self, values: Floats) -> Floats:
        return values.clip(0, self._brightest)


class _MapOption(AnimatedField):
    """All of a model's instances share its TextureMaps, so a write replaces the map."""

    def __init__(self, name: str, option: str, width: int) -> None:
        super().__init__(Material, name)
        self._option, self._width = option, width

    def read(self, rows: Ints) -> Floats:
        values = np.zeros((len(rows), self._width))
        for into, serial in zip(values, self._table.columns[self.name][rows].tolist(), strict=True):
            if serial:
                into[:] = getattr(binding_numbered(serial).uv_transform, self._option)
        return values

    def write(self, rows: Ints, values: Floats) -> None:
        field = fields_of(Material)[self.name]
        assert isinstance(field, ResourceField)
        for row, value in dict(zip(rows.tolist(), values.tolist(), strict=True)).items():
            if serial := int(self._table.columns[self.name][row]):
                binding = binding_numbered(serial)
                options = binding.options() | {self._option: value if value[1:] else value[0]}
                field.put(row, TextureMap(binding.picture, **options))
