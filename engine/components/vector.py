"""Defines `Vector`, which positions, directions and velocities read as."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, NoReturn


def _part(index: int) -> Any:
    return property(lambda self: self[index], lambda self, value: self.__setitem__(index, value))


def _arithmetic(
    combine: Callable[[float, float], float],
) -> Callable[["Vector", float | Iterable[float]], "Vector"]:
    def method(self: "Vector", other: Any) -> Any:
        try:
            parts = list(other) if hasattr(other, "__len__") else [other] * 3
            return unchecked_vector(float(combine(a, b)) for a, b in zip(self, parts, strict=True))
        except (TypeError, ValueError):
            return NotImplemented

    return method


class Vector(list[float]):
    """A Vector is three 64-bit numbers. Positions, directions and velocities read as one.

    Make one from x, y and z, or from one thing that holds them. `+`, `-`, `*` and `/` work part by
    part, with a number or any three numbers.

    A Vector that is read from a field keeps the values that it had then. But assigning to a part,
    as in `t.position.x = 1`, also sets that part of the field.

    It is a list, so PyGLM and numpy take one, though PyGLM's type stubs want `glm.vec3(*vector)`.
    """

    __slots__ = ("_write_part",)
    _write_part: Callable[[Any, Any], None] | None

    def __init__(self, *parts: float | Iterable[float]) -> None:
        """Make a Vector from x, y and z, or from one thing that holds them."""
        given: Any = parts[0] if len(parts) == 1 else parts
        try:
            x, y, z = (float(+part) for part in given)  # text has no unary plus
        except (TypeError, ValueError):
            raise ValueError(f"a Vector is three numbers, not {given!r}") from None
        super().__init__((x, y, z))
        self._write_part = None

    @property
    def length(self) -> float:
        """The Euclidean length. `(a - b).length` is the distance between two points."""
        return math.hypot(*self)

    def normalized(self) -> "Vector":
        """Return a Vector of length 1 in the same direction. A zero Vector stays zero."""
        length = self.length or 1
        return Vector(part / length for part in self)

    def copy(self) -> "Vector":
        """Return a copy whose parts can be assigned without changing any field."""
        return Vector(self)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a Vector is always x, y and z: for a list, write list(vector)")

    append = extend = insert = remove = pop = clear = sort = reverse = __delitem__ = _refuse

    x: float = _part(0)
    """The first part. In the world, +X is to the right of a camera that has not been rotated."""
    y: float = _part(1)
    """The second part. In the world, +Y is up."""
    z: float = _part(2)
    """The third part. In the world, +Z is behind a camera that has not been rotated."""

    __add__ = __radd__ = __iadd__ = _arithmetic(operator.add)  # type: ignore[assignment]
    __mul__ = __rmul__ = __imul__ = _arithmetic(operator.mul)  # type: ignore[assignment]
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(lambda a, b: b - a)
    __truediv__ = _arithmetic(operator.truediv)

    def __neg__(self) -> "Vector":
        return Vector(-part for part in self)

    def __setitem__(self, index: Any, value: Any) -> None:
        if self._write_part:
            self._write_part(index, value)
        super().__setitem__(index, value)

    def __eq__(self, other: Any) -> bool:
        if not hasattr(other, "__len__"):
            return NotImplemented
        return list(self) == list(other)

    def __ne__(self, other: Any) -> bool:
        return not self == other

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return Vector, (list(self),)  # a copy is tied to no field

    def __repr__(self) -> str:
        return repr(tuple(self))


def unchecked_vector(
    parts: Iterable[float], write_part: Callable[[Any, Any], None] | None = None
) -> Vector:
    """Return a Vector without validating it, since every read of a position makes one.

    Assigning to one of its parts calls `write_part(index, value)`.
    """
    vector = list.__new__(Vector)
    list.__init__(vector, parts)
    vector._write_part = write_part  # noqa: SLF001
    return vector
