"""The player's eye, legs and hand."""

from collections.abc import Iterable

from engine.components.fields import Flag, Number, Numbers, OptionalNumber
from engine.components.record import Record


class Camera(Record):
    """Looks along its Transform's -Z. Of several `active` ones, the newest entity's is used.

    With a `height`, it is orthographic: the view is that many metres tall at any distance.
    """

    __slots__ = ()
    fov: Number = Number(60, high=180, exclusive=True)
    near: Number = Number(0.1, exclusive=True)
    far: Number = Number(500, exclusive=True)
    height: OptionalNumber = OptionalNumber(None, exclusive=True)
    active: Flag = Flag(True)


class FirstPerson(Record):
    """On a camera: the mouse turns it, the keys move it and the wheel zooms it.

    `speed` is in metres a second, and `sprint` multiplies it. `sensitivity` is in degrees a pixel
    of mouse travel, and `invert` swaps looking up and down. With `fly`, forward is where the camera
    looks, not along the ground. With a Character, walls stop it and it falls.
    """

    __slots__ = ()
    speed: Number = Number(3)
    sprint: Number = Number(2)
    sensitivity: Number = Number(0.12)
    fly: Flag = Flag(False)
    invert: Flag = Flag(False)


class Flashlight(Record):
    """On a spot light: it follows the camera, `offset` metres right, up and back from it."""

    __slots__ = ()
    # A hand's: from the eye itself, every shadow would hide behind what casts it.
    offset: Numbers[Iterable[float]] = Numbers((0.25, -0.25, 0))
