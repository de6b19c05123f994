"""Where an entity is."""

import math
import operator
from collections.abc import Iterable
from typing import Any

import esper
import numpy as np
from pyglm import glm

from engine import geometry
from engine.arrays import Floats
from engine.components.fields import numbers, spread
from engine.components.record import Field, Record, Written
from engine.components.vector import Vector

NO_PARENT = 0  # esper counts entities from 1
# Rotations nearer than this to length 1 are stored as given, so that saving twice changes nothing.
UNIT_TOLERANCE = 1e-12


class _LiveVector(Field[Vector, Written]):
    dtype = (np.float64, 3)
    rule = "three finite numbers"

    def encode(self, value: Any) -> list[float]:
        return numbers(value, 3)

    def exact(self, record: Record) -> tuple[float, ...]:
        return tuple(self.__get__(record))

    def __get__(self, record: Record | None, owner: type | None = None) -> Vector:
        if record is None:
            return super().__get__(record)

        def write_part(index: Any, value: Any) -> None:
            # From the field as it is now: the other parts may have changed since the read.
            parts = record._table.columns[self.name][record._row].tolist()
            parts[index] = value
            self.__set__(record, parts)

        return Vector(record._table.columns[self.name][record._row].tolist(), write_part)


class _Scale(_LiveVector[Iterable[float] | float]):
    rule = "one finite number or three"

    def encode(self, value: Any) -> list[float]:
        return spread(value, 3)


class _Rotation(Field[glm.quat, Iterable[float]]):
    dtype = (np.float64, 4)
    rule = "a quaternion (w, x, y, z) that is finite and not zero"

    def encode(self, value: Any) -> list[float]:
        parts = numbers(value, 4)
        length = math.hypot(*parts)
        if not length:
            raise ValueError
        return parts if abs(length - 1) < UNIT_TOLERANCE else [part / length for part in parts]

    def decode(self, stored: list[float]) -> glm.quat:
        return glm.quat(*stored)

    def exact(self, record: Record) -> tuple[float, ...]:
        return tuple(record._table.columns[self.name][record._row].tolist())


class _Parent(Field[int | None, int | None]):
    dtype = np.int64
    rule = "a living entity that has a Transform, or None"

    def encode(self, value: Any) -> int:
        if value is None:
            return NO_PARENT
        if value is True or transform_of(operator.index(value)) is None:
            raise ValueError
        return operator.index(value)

    def decode(self, stored: int) -> int | None:
        return None if stored == NO_PARENT else stored

    def __set__(self, record: Record, value: int | None) -> None:
        if isinstance(value, (int, np.integer)) and record in _lineage(transform_of(value)):
            raise ValueError(
                f"{self.label} cannot be entity {value}: that is this entity or one of its "
                "descendants, and parents may not form a cycle"
            )
        super().__set__(record, value)


class Transform(Record):
    """Position, rotation and scale, relative to `parent` if there is one.

    Deleting a parent deletes its children.
    """

    __slots__ = ()
    position: _LiveVector[Iterable[float]] = _LiveVector((0, 0, 0))
    rotation: _Rotation = _Rotation((1, 0, 0, 0))
    scale: _Scale = _Scale((1, 1, 1))
    parent: _Parent = _Parent(None)

    @property
    def world_position(self) -> Vector:
        """Where the entity is now, parents included."""
        return Vector(world_matrix(self)[:, 3].tolist())

    @property
    def forward(self) -> Vector:
        """The unit vector along the entity's -Z in the world: where a camera or light points."""
        return Vector((-geometry.orientation(world_matrix(self))[:, 2]).tolist())

    def look_at(self, target: Iterable[float]) -> None:
        """Turn -Z towards a point in the world, keeping +Y as upright as it can be."""
        try:
            point = np.array(numbers(target, 3))
        except (TypeError, ValueError):
            raise ValueError(f"look_at needs three finite numbers, not {target!r}") from None
        back = np.array(self.world_position) - point
        if not back.any():
            raise ValueError(f"look_at needs a point other than the entity's own, {target!r}")
        self.rotation = rotation_towards(self, geometry.basis_facing(back))


def transform_of(entity: int) -> Transform | None:
    """An entity's Transform, or its instance of a subclass."""
    if not esper.entity_exists(entity):
        return None
    components: tuple[object, ...] = esper.components_for_entity(entity)
    return next((part for part in components if isinstance(part, Transform)), None)


def world_matrix(transform: Transform | None) -> Floats:
    """One entity's matrix as it is this instant. Frames use the scene's array instead."""
    rows = Transform._table.rows.take([link._row for link in _lineage(transform)])
    matrix: Floats = np.eye(3, 4)
    for local in geometry.compose(rows["position"], rows["rotation"], rows["scale"]):
        matrix = geometry.chain(local, matrix)
    return matrix


def rotation_towards(transform: Transform, basis: Floats) -> list[float]:
    """The rotation that gives `transform` this orientation in the world."""
    local = np.linalg.pinv(_parent_matrix(transform)[:, :3]) @ basis
    columns = geometry.orientation(local).T.ravel().tolist()
    return list(glm.quat_cast(glm.dmat3(*columns)))


def position_towards(transform: Transform, point: Floats) -> list[float]:
    """The position that puts `transform` at this point in the world."""
    parent = _parent_matrix(transform)
    return list(np.linalg.pinv(parent[:, :3]) @ (point - parent[:, 3]))


def _parent_matrix(transform: Transform) -> Floats:
    return world_matrix(None if transform.parent is None else transform_of(transform.parent))


def _lineage(transform: Transform | None) -> dict[Transform, None]:
    """A Transform and its ancestors, nearest first."""
    line: dict[Transform, None] = {}
    while transform is not None and transform not in line:
        line[transform] = None
        transform = None if transform.parent is None else transform_of(transform.parent)
    return line
