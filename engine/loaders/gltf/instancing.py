"""Converts the instances of EXT_mesh_gpu_instancing to components."""

import numpy as np

from engine.components import Material, Record, Transform
from engine.components.record import clones, row_of, table_of
from engine.core.limits import LARGEST
from engine.loaders.gltf.accessors import Accessors
from engine.loaders.gltf.schema import Instancing
from engine.loaders.load_context import error_context
from engine.maths.arrays import Floats, Ints
from engine.maths.color import linear_to_srgb, to_working_space

_ATTRIBUTES = {  # the field that each gives, and its accessor's types
    "TRANSLATION": ("position", ["VEC3"]),
    "ROTATION": ("rotation", ["VEC4"]),
    "SCALE": ("scale", ["VEC3"]),
    "_COLOR_0": ("color", ["VEC3", "VEC4"]),  # not in the extension, but three.js writes it
}


class Instances:
    """Makes the components of one node's instances. They are filled at once, as they are many."""

    def __init__(self, instancing: Instancing, accessors: Accessors) -> None:
        counts = {accessors.count(index) for index in instancing.attributes.values()}
        if len(counts) != 1:
            raise ValueError(f"its instances' attributes must have one count, not {sorted(counts)}")
        self._count = counts.pop()
        self._fields: dict[str, Floats] = {}
        for name in sorted(instancing.attributes.keys() & _ATTRIBUTES.keys()):
            field, kinds = _ATTRIBUTES[name]
            with error_context(name):
                values = accessors.floats(instancing.attributes[name], kinds).astype(np.float64)
                if field == "rotation":
                    values = values[:, (3, 0, 1, 2)] / np.linalg.norm(values, axis=1)[:, None]
                if not (np.abs(values) < LARGEST).all():
                    raise ValueError("it must be finite, and a rotation must not be zero")
            self._fields[field] = values
        self._tints = self._fields.pop("color", None)

    def transforms(self) -> list[Record]:
        """Return a new Transform for each instance."""
        transforms: list[Record] = [Record.__new__(Transform) for _ in range(self._count)]
        rows = _rows(transforms)
        for name, values in self._fields.items():
            table_of(Transform).write(name, rows, values)
        return transforms

    def materials(self, material: Material) -> list[Record]:
        """Return the Material of each instance: this one, or a tinted copy of it."""
        shared: list[Record] = [material] * self._count
        if self._tints is None:
            return shared
        copies, color = clones(shared), to_working_space(material.color, linear=True)
        table_of(Material).write("color", _rows(copies), linear_to_srgb(color * self._tints[:, :3]))
        return copies


def _rows(records: list[Record]) -> Ints:
    return np.array([row_of(record) for record in records], np.intp)
