"""Defines `Joint`, which ties a body to another entity or to the world."""

import math
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakMethod

from engine.components.entity_field import EntityField
from engine.components.fields import Choice, Flag, Numbers, OptionalNumber, Triple, numbers
from engine.components.record import Field, Record, row_of, table_of
from engine.core.limits import LARGEST

JOINT_KINDS = ("fixed", "hinge", "slider", "ball", "rope", "spring")

Gauge = Callable[[], tuple[float, float]]  # reads a joint's angle and its offset


class _Axis(Numbers[Iterable[float]]):
    rule = "three finite numbers that are not all 0"

    def encode(self, value: Any) -> list[float]:
        if not math.hypot(*(parts := numbers(value, 3))) > 1 / LARGEST:
            raise ValueError
        return parts


class _Range(Field[tuple[float, float] | None, Iterable[float] | None]):
    dtype = ("float64", 2)
    rule = "two finite numbers with the lower first, or None"

    def encode(self, value: Any) -> list[float]:
        low, high = (math.nan, math.nan) if value is None else numbers(value, 2)
        if low > high:
            raise ValueError
        return [low, high]

    def decode(self, stored: list[float]) -> tuple[float, float] | None:
        return None if math.isnan(stored[0]) else (stored[0], stored[1])


class _OptionalPoint(Field[Triple | None, Iterable[float] | None]):
    dtype = ("float64", 3)
    rule = "three finite numbers, or None"

    def encode(self, value: Any) -> list[float]:
        return [math.nan] * 3 if value is None else numbers(value, 3)

    def decode(self, stored: list[float]) -> Triple | None:
        return None if math.isnan(stored[0]) else (stored[0], stored[1], stored[2])


class Joint(Record):
    """A Joint ties a body to another entity or to the world, as they stand when it is made.

    It acts on the `RigidBody` of its entity or of an ancestor, so a second joint goes on a child.
    See docs/joints.md.
    """

    __slots__ = ()
    kind: Choice[str] = Choice(JOINT_KINDS)
    """How the body can still move.

    A "hinge" turns about the axis, a "slider" moves along it, and a "ball" turns any way about the
    anchor. A "rope" keeps two points within its length, and a "spring" draws them to its length.
    """
    other: EntityField = EntityField(None)
    """The entity at the other end, or None for the world. If it is deleted, the body is free."""
    anchor: Numbers[Iterable[float]] = Numbers((0, 0, 0))
    """Where the joint is, in this entity's own space, which its scale multiplies."""
    axis: _Axis = _Axis((0, 1, 0))
    """The direction that it turns about or slides along, in this entity's own space."""
    limits: _Range = _Range(None)
    """The lowest and the highest `angle` or `offset`. With None, there is no limit.

    A "ball" twists within them, and its axis swings as far as the larger.
    """
    motor: OptionalNumber = OptionalNumber(None, low=-LARGEST)
    """The speed at which it is driven, in degrees or metres a second. At 0 it is a brake.

    It lets out a rope or a spring, by changing `length`.
    """
    break_force: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The force that breaks it, in newtons. It then emits "joint_broke". With None, it holds."""
    motor_force: OptionalNumber = OptionalNumber(None)
    """The most that the motor exerts, in newtons or newton-metres. With None, it has enough."""
    other_anchor: _OptionalPoint = _OptionalPoint(None)
    """Where a rope or a spring ends, in the space of `other` or of the world.

    With None, that is the origin of `other`. If there is no `other`, or its origin is at `anchor`,
    it runs from `anchor` to this entity's origin.
    """
    length: OptionalNumber = OptionalNumber(None)
    """The length of a rope, or of a spring at rest, in metres. With None, it is as it was made."""
    stiffness: OptionalNumber = OptionalNumber(None)
    """The pull of a spring, in newtons a metre. With None, it bounces 1.5 times a second.

    It draws a slider back to where it was made, and a hinge too, in newton-metres a radian.
    """
    damping: OptionalNumber = OptionalNumber(None)
    """The force against each metre or radian a second. With None, a spring soon settles."""
    collide: Choice[bool | None] = Choice((None, True, False))
    """Whether the two ends collide. With None, a rope's or a spring's do, if they start apart."""
    broken: Flag = Flag(False)
    """Whether it has broken. Set it to let go, or clear it to join the two as they now stand."""
    break_torque: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The torque that breaks a "fixed" joint, a "slider" or a "hinge", in newton-metres.

    With None, no torque does. A hinge's own turning does not count.
    """

    @property
    def angle(self) -> float:
        """How far the body has turned about the axis since the joint was made, in degrees.

        It is within 180 of the middle of the `limits`, or of 0.
        """
        return _reading(self)[0]

    @property
    def offset(self) -> float:
        """How far the body has slid along the axis, or the length of a rope or a spring now."""
        return _reading(self)[1]


def set_gauge(joint: Joint, gauge: Gauge) -> None:
    """Give a Joint the method that reads it. The Joint does not keep that method's object alive."""
    table_of(Joint).held.setdefault("gauge", {})[row_of(joint)] = WeakMethod(gauge)


def _reading(joint: Joint) -> tuple[float, float]:
    reference: Any = table_of(Joint).held.get("gauge", {}).get(row_of(joint))
    gauge: Gauge | None = reference and reference()
    return gauge() if gauge else (0.0, 0.0)
