"""Defines `Transform`, and converts one entity's pose between its parent's space and the world."""

import math
import operator
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import esper
import numpy as np
from pyglm import glm

from engine.components.fields import (
    PLAIN_NUMBERS,
    LiveVector,
    broadcast,
    number,
    numbers,
    point,
    store_three,
)
from engine.components.pose_chain import Pose as Pose
from engine.components.pose_chain import PoseChain
from engine.components.record import Field, Record, row_of, table_of
from engine.components.vector import Vector, unchecked_vector
from engine.core.limits import LARGEST
from engine.maths import glm_helpers

NO_PARENT = 0  # esper counts entities from 1
# Rotations nearer than this to length 1 are stored as given, so that saving twice changes nothing.
UNIT_TOLERANCE = 1e-12

_Value = TypeVar("_Value")
_POSE_FIELDS = ("position", "rotation", "scale")
_LOW, _HIGH = -LARGEST, LARGEST
_SEQUENCE_TYPES = frozenset([tuple, list, Vector, glm.vec3, glm.dvec3, np.ndarray])
_NO_VECTOR = glm.dvec3()
_IDENTITY: Pose = glm.dmat3(), glm.dvec3()
_read_three = struct.Struct("3d").unpack_from
_store_four = struct.Struct("4d").pack_into
_WORTH_REMEMBERING = 16  # ancestors
_NEAR = 16  # how many ancestors `_is_at_or_above` looks through for a childless Transform


class _Position(LiveVector[Iterable[float]]):
    has_own_ticks = True

    def __set__(self, record: Record, value: Any) -> None:
        # Games assign this thousands of times a frame, so the usual case checks and writes inline.
        try:
            x, y, z = value
            if (
                _LOW <= x <= _HIGH
                and _LOW <= y <= _HIGH
                and _LOW <= z <= _HIGH
                and type(value) in _SEQUENCE_TYPES
            ):
                row, ticks = record._row, self._ticks
                store_three(self.table.buffers["position"], 24 * row, x, y, z)
                ticks.cells[row], ticks.latest = 1, ticks.now
                return
        except (TypeError, ValueError, struct.error):
            raise self.refusal(value) from None
        super().__set__(record, (x, y, z) if isinstance(value, Iterator) else value)


class _Scale(LiveVector[Iterable[float] | float]):
    rule = "one finite number or three"

    def encode(self, value: Any) -> list[float]:
        return broadcast(value, 3)

    def __set__(self, record: Record, value: Any) -> None:
        if type(value) in PLAIN_NUMBERS and _LOW <= value <= _HIGH:
            row, ticks = record._row, self._ticks
            store_three(self.table.buffers["scale"], 24 * row, value, value, value)
            ticks.cells[row], ticks.latest = 1, ticks.now
        else:
            super().__set__(record, value)


class _Rotation(Field[glm.quat, Iterable[float]]):
    dtype = (np.float64, 4)
    rule = "a quaternion (w, x, y, z) that is finite and not zero, such as turned(90)"

    def encode(self, value: Any) -> list[float]:
        parts = numbers(value, 4)
        length = math.hypot(*parts)
        if not length:
            raise ValueError
        return parts if abs(length - 1) < UNIT_TOLERANCE else [part / length for part in parts]

    def __set__(self, record: Record, value: Any) -> None:
        try:
            parts = self.encode(value)
        except (TypeError, ValueError):
            raise self.refusal(value) from None
        row, ticks = record._row, self._ticks
        _store_four(self.table.buffers["rotation"], 32 * row, *parts)
        ticks.cells[row], ticks.latest = 1, ticks.now

    def decode(self, stored: list[float]) -> glm.quat:
        return glm.quat(*stored)

    def exact(self, record: Record) -> tuple[float, ...]:
        return tuple(self.table.columns[self.name][row_of(record)].tolist())


class _Parent(Field[int | None, int | None]):
    dtype = np.int64
    has_own_ticks = True
    rule = "a living entity that has a Transform, or None"

    def encode(self, value: Any) -> int:
        if value is None:
            return NO_PARENT
        if value is True or (parent := transform_of(operator.index(value))) is None:
            raise ValueError
        parent._was_parent = True  # type: ignore[attr-defined]
        return operator.index(value)

    def decode(self, stored: int) -> int | None:
        return None if stored == NO_PARENT else stored

    def initialise(self, record: Record, value: Any) -> None:
        super().__set__(record, value)  # a new Transform is no one's ancestor

    def __set__(self, record: Record, value: int | None) -> None:
        if isinstance(value, (int, np.integer)) and _is_at_or_above(record, value):
            raise ValueError(
                f"{self.label} cannot be entity {value}: that is this entity or one of its "
                "descendants, and parents may not form a cycle"
            )
        super().__set__(record, value)


class Transform(Record):
    """A Transform holds an entity's position, rotation and scale, relative to its parent."""

    __slots__ = ("_was_parent",)  # it is set once another Transform has named this one's entity
    position: _Position = _Position((0, 0, 0))
    """The position, in metres, in the parent's space or else in the world.

    `t.position = v`, `t.position += v` and `t.position.x += 1` all take effect.
    """
    rotation: _Rotation = _Rotation((1, 0, 0, 0))
    """The rotation, relative to the parent. `turned` makes one from an angle.

    It is normalised when assigned. It reads as a copy, so assign it whole.
    """
    scale: _Scale = _Scale((1, 1, 1))
    """The factor on the size along each of the entity's own axes. One number sets all three."""
    parent: _Parent = _Parent(None)
    """The entity that this one moves with. Destroying the parent destroys its children.

    Assigning it keeps the other fields, so the entity may move in the world. A cycle raises
    ValueError.
    """

    @property
    def world_position(self) -> Vector:
        """The position in the world, in metres, as it is now. It can be assigned, also in part."""

        def write_part(index: Any, value: Any) -> None:
            parts = list(world_pose(self)[1])
            parts[index] = value
            self.world_position = parts

        return unchecked_vector(world_pose(self)[1], write_part)

    @world_position.setter
    def world_position(self, place: Iterable[float]) -> None:
        self.position = position_towards(self, glm.dvec3(*point(place, "Transform.world_position")))

    @property
    def right(self) -> Vector:
        """The unit vector along the entity's +X in the world."""
        return Vector(glm_helpers.orientation(world_pose(self)[0])[0])

    @property
    def forward(self) -> Vector:
        """The unit vector along the entity's -Z in the world: where a camera or light points."""
        return Vector(-glm_helpers.orientation(world_pose(self)[0])[2])

    def look_at(self, target: Iterable[float]) -> None:
        """Rotate -Z towards a point in the world, keeping +Y as upright as it can be."""
        fields, row = table_of(self).buffers, self._row
        place, parent = glm.dvec3(*_read_three(fields["position"], 24 * row)), _IDENTITY
        if fields["parent"][row] != NO_PARENT:
            parent = _parent_pose(self)
            place = parent[1] + parent[0] * place
        back = place - glm.dvec3(*point(target, "look_at's target"))
        if back == _NO_VECTOR:
            raise ValueError(f"look_at needs a point other than the entity's own, {target!r}")
        self.rotation = _rotation_under(parent, glm_helpers.basis_facing(back))


POSE_CHAIN = PoseChain(table_of(Transform))


def turned(degrees: float, axis: Iterable[float] = (0, 1, 0)) -> glm.quat:
    """Return a rotation by `degrees` about an axis, as a quaternion.

    It is counter-clockwise, seen from the tip of the axis. Multiply two to combine them: in `a *
    b`, `b` is applied first.
    """
    try:
        angle, direction = math.radians(number(degrees)), glm.dvec3(*numbers(axis, 3))
        direction *= 1 / math.hypot(*direction)
    except (TypeError, ValueError, ZeroDivisionError):
        raise ValueError(
            f"turned needs degrees and an axis that is not zero, not {degrees!r} and {axis!r}"
        ) from None
    return glm.angleAxis(angle, glm.vec3(direction))


def transform_of(entity: int) -> Transform | None:
    """Return an entity's Transform, which may be of a subclass, or None."""
    if not esper.entity_exists(entity):
        return None
    components: tuple[object, ...] = esper.components_for_entity(entity)
    for part in components:
        if isinstance(part, Transform):
            return part
    return None


def write_parents(rows: list[int], parents: list[int]) -> None:
    """Set the parents of some Transforms' rows, with no validation."""
    table_of(Transform).write("parent", np.array(rows, np.intp), parents)
    for parent in filter(None, map(transform_of, set(parents))):
        parent._was_parent = True  # type: ignore[attr-defined]


def was_parent(transform: Record | None) -> bool:
    """Return whether another Transform has ever named this one's entity as its parent."""
    return hasattr(transform, "_was_parent")


def _is_at_or_above(record: Record, entity: int) -> bool:
    """Return whether a Transform is an entity's own, or that of one of its ancestors.

    One that never had a child is looked for only nearby, so that making a long chain stays quick.
    It can be further up only if it replaced a parent's Transform. The next frame reports that.
    """
    link = transform_of(entity)
    for _ in range(_NEAR):
        if link is None or link is record or (parent := link.parent) is None:
            return link is record
        link = transform_of(parent)
    if link is None or link is record or not was_parent(record):
        return link is record
    _parent_pose(link)  # which brings the chain down to there, if it is long
    if (parent := link.parent) and parent in POSE_CHAIN.depths:
        return POSE_CHAIN.is_at_or_above(row_of(record), parent)
    return record in lineage(link)


def world_pose(transform: Transform | None) -> Pose:
    """Return one entity's pose in the world at this instant. Frames use arrays instead."""
    return _placed(_parent_pose(transform), transform) if transform else (glm.dmat3(), glm.dvec3())


def _placed(parent: Pose, transform: Transform) -> Pose:
    columns, row = table_of(Transform).columns, row_of(transform)
    return child_pose(parent, *[columns[name][row].tolist() for name in _POSE_FIELDS])


def child_pose(
    parent: Pose, position: Iterable[float], rotation: Iterable[float], scale: Iterable[float]
) -> Pose:
    """Return the pose in the world of a Transform with these fields, under `parent`."""
    linear, origin = parent
    rotated = linear * glm.mat3_cast(glm.dquat(*rotation))
    return rotated * glm.dmat3(*_diagonal(*scale)), origin + linear * glm.dvec3(*position)


def local_fields(parent: Pose, pose: Pose) -> dict[str, list[float]]:
    """Return the position, rotation and scale that come nearest to `pose` under `parent`."""
    inverse = glm_helpers.safe_inverse(parent[0])
    rotation = glm.quat_cast(glm_helpers.orientation(inverse * glm_helpers.orientation(pose[0])))
    unrotated = np.array(glm.transpose(glm.mat3_cast(rotation)) * inverse * pose[0])
    return {
        "position": list(inverse * (pose[1] - parent[1])),
        "rotation": list(rotation),
        "scale": unrotated.diagonal().tolist(),
    }


def rotation_towards(transform: Transform, basis: glm.dmat3x3) -> list[float]:
    """Return the local rotation that gives `transform` this orientation in the world."""
    return _rotation_under(_parent_pose(transform), basis)


def _rotation_under(parent: Pose, basis: glm.dmat3x3) -> list[float]:
    if parent is not _IDENTITY:
        basis = glm_helpers.orientation(glm_helpers.safe_inverse(parent[0]) * basis)
    return glm.quat_cast(basis).to_list()


def position_towards(transform: Transform, place: glm.dvec3) -> list[float]:
    """Return the local position that puts `transform` at this point in the world."""
    linear, position = _parent_pose(transform)
    return list(glm_helpers.safe_inverse(linear) * (place - position))


def _diagonal(x: float, y: float, z: float) -> tuple[float, ...]:
    return x, 0, 0, 0, y, 0, 0, 0, z


def _parent_pose(transform: Transform) -> Pose:
    """Return the pose of a Transform's parent, which must not be edited."""
    entity, chain, line = transform.parent, POSE_CHAIN, dict[int, Transform]()
    while entity is not None and entity not in line:
        if entity in chain.depths:
            chain.refresh()
            if entity in chain.depths:
                break
        if (link := transform_of(entity)) is None or link is transform:
            break
        line[entity], entity = link, link.parent
    is_known = entity is not None and entity in chain.depths
    pose, links = chain.pose_of(entity or 0) if is_known else _IDENTITY, []
    for owner, link in reversed(line.items()):
        pose = _placed(pose, link)
        links.append((owner, row_of(link), pose))
    above = chain.depths[entity or 0] + 1 if is_known else 0
    if links and (is_known or entity is None) and above + len(links) >= _WORTH_REMEMBERING:
        chain.refresh()
        chain.branch(entity, links)
    return pose


def lineage(transform: Transform | None) -> dict[Transform, None]:
    """Return a Transform and its ancestors, nearest first, as the keys of a dict."""
    line: dict[Transform, None] = {}
    while transform is not None and transform not in line:
        line[transform] = None
        transform = None if transform.parent is None else transform_of(transform.parent)
    return line


def inherited(
    transform: Transform | None,
    top: _Value,
    step: Callable[[_Value, Transform], _Value],
    known: dict[Transform, _Value],
) -> _Value:
    """Return `top` after a `step` for each ancestor, the furthest first, and for the Transform.

    `known` keeps what was found on the way, so that many calls go along one chain only once.
    """
    line: dict[Transform, None] = {}
    while transform is not None and transform not in line and transform not in known:
        line[transform] = None
        transform = None if transform.parent is None else transform_of(transform.parent)
    value = top if transform is None else known.get(transform, top)
    for link in reversed(line):
        value = known[link] = step(value, link)
    return value
