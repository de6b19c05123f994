"""Defines the camera, its first-person controls, and the flashlight that follows it."""

from collections.abc import Iterable

from engine.components.fields import Flag, Number, Numbers, OptionalNumber
from engine.components.record import Record


class Camera(Record):
    """A Camera shows the world from its `Transform`, looking along -Z."""

    __slots__ = ()
    fov: Number = Number(60, high=180, exclusive=True)
    """The vertical field of view, in degrees."""
    near: Number = Number(0.1, exclusive=True)
    """The distance to the near plane, in metres. Nothing nearer is drawn."""
    far: Number = Number(500, exclusive=True)
    """The distance to the far plane, in metres. It must be greater than `near`."""
    height: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The height of an orthographic view, in metres. With None, the view is in perspective."""
    active: Flag = Flag(True)
    """Whether the camera may be used. Of several active ones, the newest entity's is."""


class FirstPerson(Record):
    """A FirstPerson lets the player steer the `Camera` on the same entity.

    The mouse turns it, the keys move it and the wheel zooms it: see docs/playing.md#keys. With a
    `Character` too, walls stop it and it falls.
    """

    __slots__ = ()
    speed: Number = Number(3)
    """How fast it moves, in metres a second."""
    sprint: Number = Number(2)
    """The factor on `speed` while the "sprint" action is held."""
    sensitivity: Number = Number(0.12)
    """How fast it turns, in degrees for each pixel of mouse motion."""
    fly: Flag = Flag(False)
    """Whether it flies: forward is then where the camera looks, and it can rise and sink."""
    invert: Flag = Flag(False)
    """Whether looking up and looking down are swapped."""


class Flashlight(Record):
    """A Flashlight makes the spot light on its entity follow the camera. F switches it.

    It needs an entity of its own, with a `LightComponent`, and not the camera's.
    """

    __slots__ = ()
    offset: Numbers[Iterable[float]] = Numbers((0.25, -0.25, 0))
    """Where the light is, in metres right, up and back from the camera.

    At (0, 0, 0), every shadow would hide behind what casts it.
    """
