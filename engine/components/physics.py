"""Defines the physics components: colliders, rigid bodies and walking characters."""

from collections.abc import Iterable
from typing import Any

from engine.components.fields import (
    Choice,
    Flag,
    LiveVector,
    Number,
    Numbers,
    ObjectField,
    OptionalNumber,
    Size,
    Triple,
    point,
    texts,
)
from engine.components.record import Record, row_of, table_of
from engine.core.limits import LARGEST

SHAPES = ("auto", "box", "sphere", "capsule", "hull", "mesh")
BODY_KINDS = ("dynamic", "kinematic")
DEFAULT_LAYER = "default"

Impulse = tuple[Triple, Triple | None]


def layer_names(value: Any) -> tuple[str, ...]:
    """Return one layer's name or several as a sorted tuple, or raise ValueError or TypeError."""
    names = (value,) if isinstance(value, str) else tuple(sorted(set(texts(value))))
    if not all(names):
        raise ValueError
    return names


class _Layer(ObjectField[str, str]):
    rule = "the name of a layer"

    def checked(self, value: Any) -> str:
        return layer_names([value])[0]


class _LayerNames(ObjectField[tuple[str, ...], Iterable[str]]):
    rule = "the name of a layer, or several of them"

    def checked(self, value: Any) -> tuple[str, ...]:
        return layer_names(value)


class Collider(Record):
    """A Collider makes an entity solid, in the shape of its mesh or of the meshes under it.

    Without a `RigidBody` it stays where it is put. See docs/physics.md#colliders-and-bodies.
    """

    __slots__ = ()
    shape: Choice[str] = Choice(SHAPES)
    """The collision shape.

    With "auto", a primitive is exact, another fixed mesh is its triangles, and a falling one is its
    convex hull. "box", "sphere" and "capsule" are fitted round the meshes, or have a `size`.
    """
    size: Size = Size(None, axes=3)
    """The shape's full size along x, y and z, in metres before the entity's scale.

    With None, it is fitted round the meshes. A "hull" or a "mesh" that is given a size is only a
    box.
    """
    offset: Numbers[Iterable[float]] = Numbers((0, 0, 0))
    """How far the shape is moved, in metres along the entity's own axes, before its scale."""
    trigger: Flag = Flag(False)
    """Whether things pass through it. A trigger only emits "touch" and "separate" events."""
    friction: Number = Number(0.6)
    """The coefficient of friction. At 0 it is like ice."""
    bounce: Number = Number(0, high=1)
    """The coefficient of restitution. Where two colliders meet, the greater one counts."""
    layer: _Layer = _Layer(DEFAULT_LAYER)
    """The collision layer that it is on. The game chooses the names, and may use 32 at once."""
    ignores: _LayerNames = _LayerNames(())
    """The layers that it passes through, with no event. It is enough that one of two ignores."""


class _Velocity(LiveVector[Iterable[float]]):
    has_own_ticks = True


class RigidBody(Record):
    """A RigidBody makes an entity fall, collide and be pushed.

    Its shape is the `Collider` on it and those under it, or with none, its mesh. Entities cannot
    share one. See docs/physics.md.
    """

    __slots__ = ()
    kind: Choice[str] = Choice(BODY_KINDS)
    """Whether physics moves it ("dynamic"), or the game does ("kinematic").

    A kinematic body goes where its `Transform` is put, and pushes the others aside.
    """
    mass: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The mass, in kilograms. With None, each cubic metre weighs 40 kg."""
    velocity: _Velocity = _Velocity((0, 0, 0))
    """The velocity in the world, in metres a second. It can be read and assigned."""
    spin: _Velocity = _Velocity((0, 0, 0))
    """The angular velocity about the world's axes, in degrees a second. It can be assigned too."""
    damping: Number = Number(0)
    """The drag: roughly the fraction of `velocity` and `spin` that is lost in a second."""
    gravity_scale: Number = Number(1, low=-LARGEST)
    """The factor on `Settings.gravity` for this body. At 0 it floats."""
    upright: Flag = Flag(False)
    """Whether it is kept from tipping over. It can then turn only about the world's Y axis."""

    def push(self, impulse: Iterable[float], at: Iterable[float] | None = None) -> None:
        """Apply an impulse, in newton-seconds along the world's axes.

        It acts at the centre of mass, or `at` a point in the world. Raises ValueError if the body
        is kinematic.
        """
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
    """A Character is an upright capsule that walks, climbs steps and pushes dynamic bodies.

    Beside a `FirstPerson` the keys drive it. Otherwise a script sets `walk`, `crouch` and `jump`.
    On a camera, its `Transform` is at eye height. Otherwise its mesh stands on the ground, or with
    no mesh, its Transform does. See docs/physics.md#walking.
    """

    __slots__ = ()
    height: Number = Number(1.8, exclusive=True)
    """The capsule's height when standing, in metres."""
    radius: Number = Number(0.3, exclusive=True)
    """The capsule's radius, in metres."""
    step_height: Number = Number(0.35)
    """The highest step that it walks up, in metres."""
    slope: Number = Number(50, high=89)
    """The steepest slope that it climbs, in degrees. It slides down a steeper one."""
    jump_height: Number = Number(1)
    """How high it jumps, in metres."""
    strength: Number = Number(600)
    """The force with which it pushes dynamic bodies, in newtons."""
    walk: LiveVector[Iterable[float]] = LiveVector((0, 0, 0))
    """The velocity that it tries to walk at, in metres a second in the world. y is ignored."""
    crouch: Flag = Flag(False)
    """Whether it crouches, to 0.6 of its height. It stands up again only where there is room."""
    jump: Flag = Flag(False)
    """Set this to jump, if it is on the ground. The next physics step sets it back to False."""
    velocity: LiveVector[Iterable[float]] = LiveVector((0, 0, 0))
    """How it is really moving, in metres a second. Assign its y to launch it.

    The motion of ground that carries it along is left out.
    """
    grounded: Flag = Flag(False)
    """Whether it is standing on something. The engine sets it."""
    mass: Number = Number(70)
    """The mass with which it presses on a dynamic body under its feet, in kilograms."""
    layer: _Layer = _Layer(DEFAULT_LAYER)
    """The collision layer that it is on. With "default", it is that of the entity's `Collider`."""
    ignores: _LayerNames = _LayerNames(())
    """The layers that it walks through, as well as those that the entity's `Collider` ignores."""
