"""Defines `Transforms`, which reads and writes many entities' Transforms as numpy arrays."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.components.record import row_of, table_of
from engine.components.transform import Transform, transform_of
from engine.core.limits import LARGEST
from engine.maths.arrays import Floats, covering


class _WriteThroughArray(np.ndarray[Any, np.dtype[np.float64]]):
    """Holds a copy of a column, and passes `array[key] = value` on to the table."""

    write: Callable[[Any, Any], None] | None = None

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if self.write and isinstance(part, _WriteThroughArray) and np.may_share_memory(part, self):

            def write_within(inner: Any, value: Any) -> None:
                changed = np.array(part)
                changed[inner] = value
                self[key] = changed

            view = part.view(_WriteThroughArray)  # not `part` itself, which the closure holds
            view.write = write_within
            return view
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.write:
            self.write(key, value)
        super().__setitem__(key, value)


class Transforms:
    """Transforms moves many entities at once, through numpy arrays with a row for each.

    It is no component. It refers to the `Transform` that each entity has when it is made.
    `group.positions = array`, `group.positions += step` and `group.positions[:, 1] = 0` all take
    effect, with no Python for each entity.
    """

    __slots__ = ("_members", "_rows")

    def __init__(self, entities: Iterable[int]) -> None:
        self._members: list[Transform] = []  # held, so that their rows are not given to others
        for entity in entities:
            transform = transform_of(entity)
            if transform is None:
                raise ValueError(f"Transforms needs entities with a Transform; {entity!r} is none")
            self._members.append(transform)
        rows = np.array([row_of(member) for member in self._members], np.intp)
        self._rows = covering(rows, density=1) if (np.diff(rows) > 0).all() else rows

    def __len__(self) -> int:
        return len(self._members)

    @property
    def positions(self) -> Floats:
        """Each entity's `Transform.position`, in metres, as an (n, 3) array."""
        return self._read("position")

    @positions.setter
    def positions(self, values: ArrayLike) -> None:
        self._write("position", values)

    @property
    def rotations(self) -> Floats:
        """Each entity's `Transform.rotation`, as an (n, 4) array of (w, x, y, z)."""
        return self._read("rotation")

    @rotations.setter
    def rotations(self, values: ArrayLike) -> None:
        self._write("rotation", values)

    @property
    def scales(self) -> Floats:
        """Each entity's `Transform.scale`, as an (n, 3) array."""
        return self._read("scale")

    @scales.setter
    def scales(self, values: ArrayLike) -> None:
        self._write("scale", values)

    def _read(self, field: str) -> Floats:
        def current() -> Floats:
            return np.array(table_of(Transform).columns[field][self._rows])

        def write_part(key: Any, value: Any) -> None:
            values = current()
            values[key] = value
            self._write(field, values)

        copy = current().view(_WriteThroughArray)
        copy.write = write_part
        return copy

    def _write(self, field: str, values: ArrayLike) -> None:
        table = table_of(Transform)
        label, shape = f"Transforms.{field}s", (len(self), table.columns[field].shape[1])
        array = np.asarray(values, np.float64)
        try:
            array = np.broadcast_to(array, shape)
        except ValueError:
            raise ValueError(f"{label} must have the shape {shape}, not {array.shape}") from None
        if array.size and not -LARGEST <= array.min() <= array.max() <= LARGEST:
            row = int((np.abs(array) <= LARGEST).all(axis=1).argmin())
            raise ValueError(f"{label} must be finite, but row {row} is {array[row].tolist()}")
        if field == "rotation":
            lengths = np.sqrt(np.einsum("ij,ij->i", array, array))[:, None]
            if not lengths.all():
                raise ValueError(f"{label} must not be zero, but row {lengths.argmin()} is")
            array = array / lengths
        table.write(field, self._rows, array)
