"""Defines `MeshRef`, which gives an entity a mesh or a model to draw."""

import functools
import os
from pathlib import Path
from typing import Any

from engine.components import model
from engine.components.fields import Flag, ResourceField
from engine.components.model import PREFAB_SUFFIX, SUFFIXES, Model
from engine.components.record import Record, row_of, table_of
from engine.core.paths import PathLike, from_caller
from engine.resources.mesh import Mesh
from engine.resources.primitives import BUILDERS, primitive
from engine.resources.resource import Resource, resource_numbered, serial_of

_FILES = (*SUFFIXES, PREFAB_SUFFIX)


@functools.cache
def _primitive_cell(name: str) -> tuple[tuple[str, Mesh], int]:
    """Return what the table holds for a primitive, and the number in its column."""
    return (name, primitive(name)), serial_of(primitive(name))


class _MeshField(ResourceField[str | Path | Mesh, PathLike | Mesh]):
    rule = f"a Mesh, a {' or '.join(_FILES)} file, or one of {', '.join(map(repr, BUILDERS))}"

    def fetch(self, value: Any) -> tuple[str | Path | Mesh, Mesh | Model]:
        if isinstance(value, Mesh):
            return value, value
        if isinstance(value, str) and value in BUILDERS:
            return value, primitive(value)
        if isinstance(value, (str, os.PathLike)) and Path(value).suffix.lower() in _FILES:
            path = from_caller(value)
            return path, model.read(path)
        raise self.refusal(value)

    def __set__(self, record: Record, value: PathLike | Mesh) -> None:
        if type(value) is not str or value not in BUILDERS:
            super().__set__(record, value)
            return
        row, table, ticks = record._row, self.table, self._ticks
        held, table.buffers["mesh"][row] = _primitive_cell(value)
        ticks.cells[row], ticks.latest = 1, ticks.now
        if value != self.default:
            table.held.setdefault("mesh", {})[row] = held
        elif by_row := table.held.get("mesh"):
            by_row.pop(row, None)

    def number_of(self, resource: Resource | None) -> int:
        """Return the serial number, negated for a model, whose parts are drawn in its place."""
        return super().number_of(resource) * (-1 if isinstance(resource, Model) else 1)


class MeshRef(Record):
    """A MeshRef draws its entity as a primitive, a `Mesh`, a model file or a prefab.

    A model's nodes become entities under this one: see docs/models.md#parts. So do the entities
    of a scene file: see docs/prefabs.md.
    """

    __slots__ = ()
    mesh: _MeshField = _MeshField("cube")
    """What to draw: a primitive's name, a `Mesh`, or the path of a model or a scene.

    Primitives are centred, and fit a cube of side 1 m. The plane faces +Y, and the capsule is 0.5 m
    wide. A sphere or a capsule has over 1,200 triangles, against a cube's 12.
    """
    visible: Flag = Flag(True)
    """Whether it is drawn. False also hides every mesh under it, and their shadows.

    Colliders and lights are not affected.
    """

    @property
    def clips(self) -> dict[str, float]:
        """The length of each of a model's animation clips, in seconds, by name."""
        found = model_of(self)
        return dict(found.clips.lengths) if found else {}


def model_of(reference: MeshRef) -> Model | None:
    """Return the model that a MeshRef names, or None if it names a single mesh."""
    number = int(table_of(MeshRef).columns["mesh"][row_of(reference)])
    return resource_numbered(Model, -number) if number < 0 else None


def set_variant(reference: Record, variant: Model) -> None:
    """Make a MeshRef's parts those of a changed copy of its model. It still reads as the path."""
    table, row = table_of(MeshRef), row_of(reference)
    table.held["mesh"][row] = variant.path, variant
    table.write("mesh", row, -serial_of(variant))
