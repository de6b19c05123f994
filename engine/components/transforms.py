"""Moving many entities at once."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.components.record import row_of, table_of
from engine.components.transform import Transform, transform_of
from engine.core.limits import LARGEST
from engine.maths.arrays import Floats, covering


class _Copy(np.ndarray[Any, np.dtype[np.float64]]):
    """An array that passes `array[key] = value` on to where it was read from."""

    write: Callable[[Any, Any], None] | None = None

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if self.write and isinstance(part, _Copy) and np.may_share_memory(part, self):

            def write_within(inner: Any, value: Any) -> None:
                changed = np.array(part)
                changed[inner] = value
                self[key] = changed

            view = part.view(_Copy)  # not `part` itself, which the closure holds
            view.write = write_within
            return view
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.write:
            self.write(key, value)
        super().__setitem__(key, value)


class _Column:
    def __init__(self, field: str, width: int) -> None:
        self._field, self._width = field, width

    def __get__(self, group: "Transforms", owner: type | None = None) -> Floats:
        if group is None:
            return self

        def read() -> Floats:
            return np.array(table_of(Transform).columns[self._field][group._rows])

        def write(key: Any, value: Any) -> None:
            values = read()
            values[key] = value
            self.__set__(group, values)

        copy = read().view(_Copy)
        copy.write = write
        return copy

    def __set__(self, group: "Transforms", values: ArrayLike) -> None:
        label, shape = f"Transforms.{self._field}s", (len(group), self._width)
        array = np.asarray(values, np.float64)
        try:
            array = np.broadcast_to(array, shape)
        except ValueError:
            raise ValueError(f"{label} must have the shape {shape}, not {array.shape}") from None
        if array.size and not -LARGEST <= array.min() <= array.max() <= LARGEST:
            row = int((np.abs(array) <= LARGEST).all(axis=1).argmin())
            raise ValueError(f"{label} must be finite, but row {row} is {array[row].tolist()}")
        if self._field == "rotation":
            lengths = np.sqrt(np.einsum("ij,ij->i", array, array))[:, None]
            if not lengths.all():
                raise ValueError(f"{label} must not be zero, but row {lengths.argmin()} is")
            array = array / lengths
        table_of(Transform).write(self._field, group._rows, array)


class Transforms:
    """The Transforms that some entities have now, as arrays with one row an entity.

    `group.positions = array`, `group.positions += step` and `group.positions[:, 1] = 0` all take
    effect, with no Python for each entity.
    """

    __slots__ = ("_members", "_rows")
    positions = _Column("position", 3)
    rotations = _Column("rotation", 4)
    scales = _Column("scale", 3)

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
