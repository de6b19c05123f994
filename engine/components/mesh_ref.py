"""An entity's shape."""

from typing import Any

from engine.components.fields import ResourceField
from engine.components.record import Record
from engine.resources.mesh import Mesh
from engine.resources.primitives import BUILDERS, primitive


class _Shape(ResourceField[str | Mesh, str | Mesh]):
    rule = f"a Mesh or one of {', '.join(map(repr, BUILDERS))}"

    def fetch(self, value: Any) -> tuple[str | Mesh, Mesh]:
        if isinstance(value, Mesh):
            return value, value
        if isinstance(value, str) and value in BUILDERS:
            return value, primitive(value)
        raise self.refusal(value)


class MeshRef(Record):
    """Draws the entity as a built-in shape, by name, or as a `Mesh`."""

    __slots__ = ()
    mesh: _Shape = _Shape("cube")
