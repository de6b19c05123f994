"""Converts the instances of EXT_mesh_gpu_instancing to Transforms."""

import numpy as np

from engine.components import Record, Transform
from engine.components.record import row_of, table_of
from engine.core.limits import LARGEST
from engine.loaders.gltf.accessors import Accessors
from engine.loaders.gltf.schema import Instancing
from engine.loaders.load_context import error_context
from engine.maths.arrays import Floats

_ATTRIBUTES = {  # a Transform's field, and the accessor's type
    "TRANSLATION": ("position", "VEC3"),
    "ROTATION": ("rotation", "VEC4"),
    "SCALE": ("scale", "VEC3"),
}


def read_instances(instancing: Instancing, accessors: Accessors) -> tuple[int, dict[str, Floats]]:
    """Return the number of instances, and their values for the fields of a Transform."""
    counts = {accessors.count(index) for index in instancing.attributes.values()}
    if len(counts) != 1:
        raise ValueError(f"its instances' attributes must have one count, not {sorted(counts)}")
    fields = {}
    for name in instancing.attributes.keys() & _ATTRIBUTES.keys():
        field, kind = _ATTRIBUTES[name]
        with error_context(name):
            values = accessors.floats(instancing.attributes[name], [kind]).astype(np.float64)
            if field == "rotation":
                values = values[:, (3, 0, 1, 2)] / np.linalg.norm(values, axis=1, keepdims=True)
            if not (np.abs(values) < LARGEST).all():
                raise ValueError("it must be finite, and a rotation must not be zero")
        fields[field] = values
    return counts.pop(), fields


def transforms_for(count: int, fields: dict[str, Floats]) -> list[Record]:
    """Return a Transform for each instance. They are filled at once, as there may be many."""
    transforms: list[Record] = [Record.__new__(Transform) for _ in range(count)]
    rows = np.array([row_of(transform) for transform in transforms], np.intp)
    for name, values in fields.items():
        table_of(Transform).write(name, rows, values)
    return transforms
