"""An entity's shape."""

import os
from pathlib import Path
from typing import Any

from engine.components import model
from engine.components.fields import Flag, ResourceField
from engine.components.model import SUFFIXES, Model
from engine.components.record import Record, row_of, table_of
from engine.core.paths import PathLike, from_caller
from engine.resources.mesh import Mesh
from engine.resources.primitives import BUILDERS, primitive
from engine.resources.resource import Resource, resource_numbered


class _MeshField(ResourceField[str | Path | Mesh, PathLike | Mesh]):
    rule = f"a Mesh, a {' or '.join(SUFFIXES)} file, or one of {', '.join(map(repr, BUILDERS))}"

    def fetch(self, value: Any) -> tuple[str | Path | Mesh, Mesh | Model]:
        if isinstance(value, Mesh):
            return value, value
        if isinstance(value, str) and value in BUILDERS:
            return value, primitive(value)
        if isinstance(value, (str, os.PathLike)) and Path(value).suffix.lower() in SUFFIXES:
            path = from_caller(value)
            return path, model.read(path)
        raise self.refusal(value)

    def number_of(self, resource: Resource | None) -> int:
        """A model's is negative: its parts are drawn, and not the entity itself."""
        return super().number_of(resource) * (-1 if isinstance(resource, Model) else 1)


class MeshRef(Record):
    """Draws the entity as a built-in shape, by name, as a `Mesh`, or as a model file.

    A model's nodes become entities under this one. While it is not `visible`, neither it nor any
    mesh under it is drawn or casts a shadow. Colliders and lights carry on.
    """

    __slots__ = ()
    mesh: _MeshField = _MeshField("cube")
    visible: Flag = Flag(True)

    @property
    def clips(self) -> dict[str, float]:
        """A model's animations: their lengths in seconds, by name."""
        found = model_of(self)
        return dict(found.clips.lengths) if found else {}


def model_of(reference: MeshRef) -> Model | None:
    """Return the model that a MeshRef names, or None if it names a single mesh."""
    number = int(table_of(MeshRef).columns["mesh"][row_of(reference)])
    return resource_numbered(Model, -number) if number < 0 else None
