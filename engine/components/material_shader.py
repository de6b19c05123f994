"""Defines the fields of a Material that hold its shader and its params."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from engine.components.fields import FileField
from engine.components.record import Field, Record, fields_of, row_of
from engine.resources.material_hooks import hooks_of
from engine.resources.resource import Resource, serial_of
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import Param, Params, checked_params, reloaded_maps
from engine.resources.texture_map import change_listeners

# These are not resources' serial numbers, which a param set in every frame would soon use up.
_numbers = itertools.count(1)
_by_values: "WeakValueDictionary[object, _ParamSet]" = WeakValueDictionary()
_by_number: "WeakValueDictionary[int, _ParamSet]" = WeakValueDictionary()
_with_maps: "WeakValueDictionary[int, _ParamSet]" = WeakValueDictionary()


class _ParamSet:
    """Gives one number to all the Materials whose params are equal."""

    def __init__(self, params: dict[str, Param]) -> None:
        self.params, self.number = params, next(_numbers)
        self.maps = {serial_of(it) for _, it in params.values() if isinstance(it, Resource)}
        _by_number[self.number] = self
        if self.maps:
            _with_maps[self.number] = self


def params_numbered(number: int) -> Mapping[str, Param]:
    """Return the params for the number that a Material's table holds."""
    return _by_number[number].params if number else {}


class ShaderField(FileField):
    """Holds the path of a material's shader."""

    def __init__(self, default: None) -> None:
        super().__init__(default, "a GLSL file", _material_shader)


def _material_shader(path: Path) -> ShaderFile:
    shader = ShaderFile.of(path)
    hooks_of(shader.code)
    return shader


class ParamsField(Field[Params, Mapping[str, Any]]):
    """Holds the values of the uniforms of the record's `shader`, and reads as live `Params`."""

    dtype = np.int64
    rule = "a dict with a value for some of the shader's uniforms"

    def __set_name__(self, owner: type[Record], name: str) -> None:
        super().__set_name__(owner, name)
        change_listeners.append(self._mark_written)

    def encode(self, value: Any) -> int:
        return 0  # for the default: `put` stores all others

    def __get__(self, record: Record | None, owner: type | None = None) -> Params:
        return super().__get__(record) if record is None else _RecordParams(self, record)

    def __set__(self, record: Record, value: Mapping[str, Any] | None) -> None:
        if not isinstance(value, Mapping | None):
            raise self.refusal(value)
        self.put(row_of(record), checked_params(shader_of(record), value or {}))

    def exact(self, record: Record) -> dict[str, Any]:
        return {name: param.shown for name, param in self.in_effect(record).items()}

    def in_effect(self, record: Record) -> Mapping[str, Param]:
        """Return a record's params, or none while it has no shader."""
        params = self.held_by(record)
        return params if params and shader_of(record) else {}

    def held_by(self, record: Record) -> Mapping[str, Param]:
        held: Any = self.table.held.get(self.name, {}).get(row_of(record))
        return held[0] if held else {}

    def reload_maps(self, files: list[Path]) -> None:
        """Reload each map among any record's params that names one of these files."""
        by_row: Any = self.table.held.get(self.name, {})
        for row, (params, shared) in list(by_row.items()):
            if shared.maps and (fresh := reloaded_maps(params, files)):
                self.put(row, params | fresh)

    def put(self, row: int, params: dict[str, Param]) -> None:
        """Store params that have been checked in a row of the table."""
        by_row, number = self.table.held.setdefault(self.name, {}), 0
        if params:
            values = frozenset((name, param.value) for name, param in params.items())
            shared = _by_values.get(values) or _by_values.setdefault(values, _ParamSet(params))
            by_row[row], number = (params, shared), shared.number
        else:
            by_row.pop(row, None)
        if self.table.columns[self.name][row] != number:
            self.table.write(self.name, row, number)

    def _mark_written(self, serial: int) -> None:
        """Mark every record that has this TextureMap among its params as changed."""
        for number in [it.number for it in _with_maps.values() if serial in it.maps]:
            rows = np.flatnonzero(self.table.columns[self.name] == number)
            self.table.write(self.name, rows, number)


class _RecordParams(Params):
    def __init__(self, field: ParamsField, record: Record) -> None:
        self._field, self._record = field, record

    def _load(self) -> tuple[ShaderFile | None, Mapping[str, Param]]:
        return shader_of(self._record), self._field.held_by(self._record)

    def _owner(self) -> object:
        return self._record

    def _store(self, params: dict[str, Param]) -> None:
        self._field.put(row_of(self._record), params)


def shader_of(material: Record) -> ShaderFile | None:
    """Return a Material's shader, if it has one."""
    field = fields_of(material)["shader"]
    assert isinstance(field, ShaderField)
    shader = field.resource(material)
    assert isinstance(shader, ShaderFile | None)
    return shader
