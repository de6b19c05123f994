"""What is solid, what falls and what walks."""

from collections.abc import Iterable

from engine.components.fields import (
    Choice,
    Flag,
    LiveVector,
    Number,
    Numbers,
    OptionalNumber,
    Size,
    Triple,
    point,
)
from engine.components.record import Record, row_of, table_of
from engine.core.limits import LARGEST

SHAPES = ("auto", "box", "sphere", "capsule", "hull", "mesh")
BODY_KINDS = ("dynamic", "kinematic")

Impulse = tuple[Triple, Triple | None]


class Collider(Record):
    """Makes the entity solid, in the shape of its mesh or of the meshes under it.

    Another `shape` is fitted round them, or has the given `size`, in metres before the entity's
    scale. A `trigger` stops nothing, and only reports what touches it.
    """

    __slots__ = ()
    shape: Choice[str] = Choice(SHAPES)
    size: Size = Size(None, axes=3)
    offset: Numbers[Iterable[float]] = Numbers((0, 0, 0))
    trigger: Flag = Flag(False)
    friction: Number = Number(0.6)
    bounce: Number = Number(0, high=1)


class _Velocity(LiveVector[Iterable[float]]):
    has_own_ticks = True


class RigidBody(Record):
    """A dynamic body falls and is pushed. A kinematic one goes where its Transform is put, and
    pushes the rest aside. The Colliders on it and under it are its shape.

    `mass` is in kilograms. `velocity` and `spin` (degrees a second about each axis of the world)
    can be read and assigned. `damping` is the share of both that is lost in a second, roughly.
    """

    __slots__ = ()
    kind: Choice[str] = Choice(BODY_KINDS)
    mass: OptionalNumber = OptionalNumber(None, exclusive=True)
    velocity: _Velocity = _Velocity((0, 0, 0))
    spin: _Velocity = _Velocity((0, 0, 0))
    damping: Number = Number(0)
    gravity_scale: Number = Number(1, low=-LARGEST)
    upright: Flag = Flag(False)

    def push(self, impulse: Iterable[float], at: Iterable[float] | None = None) -> None:
        """Give it newton-seconds, at its centre of mass or `at` a point in the world."""
        if self.kind != "dynamic":
            raise ValueError("a kinematic RigidBody cannot be pushed: move its Transform")
        push = point(impulse, "an impulse"), None if at is None else point(at, "a push's point")
        pushes = [*take_impulses(self), push]
        self._table.held["impulses"][self._row] = pushes
        self.velocity = self.velocity  # marks the body as written, so the physics looks at it


def take_impulses(body: RigidBody) -> list[Impulse]:
    """Return the pushes that a body has been given since the last call, and forget them."""
    waiting = table_of(body).held.setdefault("impulses", {}).pop(row_of(body), [])
    assert isinstance(waiting, list)
    return waiting


class Character(Record):
    """An upright capsule that walks. It climbs steps and slopes, and pushes dynamic bodies.

    On a camera, its Transform is at its eyes. Otherwise its own mesh stands on the ground, or else
    its Transform does. A FirstPerson sets `walk`, `crouch` and `jump` from the keys, and otherwise
    a script does. `velocity` and `grounded` report how it moves.
    """

    __slots__ = ()
    height: Number = Number(1.8, exclusive=True)
    radius: Number = Number(0.3, exclusive=True)
    step_height: Number = Number(0.35)
    slope: Number = Number(50, high=89)
    jump_height: Number = Number(1)
    strength: Number = Number(600)
    walk: LiveVector[Iterable[float]] = LiveVector((0, 0, 0))
    crouch: Flag = Flag(False)
    jump: Flag = Flag(False)
    velocity: LiveVector[Iterable[float]] = LiveVector((0, 0, 0))
    grounded: Flag = Flag(False)
    mass: Number = Number(70)
