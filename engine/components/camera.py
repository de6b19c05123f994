"""Defines the camera, its first-person controls, and the flashlight that follows it."""

from collections.abc import Iterable
from typing import Any

from engine.components.fields import Flag, Number, Numbers, OptionalNumber, ResourceField, numbers
from engine.components.record import Field, Record
from engine.resources.render_texture import RenderTexture

_ROUNDING = 1e-6  # by which a sum of fractions may pass 1


class ViewportField(Field[tuple[float, ...] | None, Iterable[float] | None]):
    """Holds a rectangle, in fractions of a picture. None is stored as a width of 0."""

    dtype = ("f8", 4)
    rule = (
        "(x, y, width, height) in fractions from 0 to 1, inside the picture and not empty, or None"
    )

    def encode(self, value: Any) -> list[float]:
        if value is None:
            return [0, 0, 0, 0]
        x, y, width, height = parts = numbers(value, 4, -_ROUNDING, 1 + _ROUNDING)
        if min(width, height) <= 0 or max(x + width, y + height) > 1 + _ROUNDING:
            raise ValueError
        return parts

    def decode(self, stored: list[float]) -> tuple[float, ...] | None:
        return tuple(stored) if stored[2] else None


class TargetField(ResourceField[RenderTexture | None, RenderTexture | None]):
    """Holds the texture that a camera draws."""

    rule = "a RenderTexture or None"

    def fetch(self, value: Any) -> tuple[RenderTexture | None, RenderTexture | None]:
        if not isinstance(value, RenderTexture | None):
            raise self.refusal(value)
        return value, value


class Camera(Record):
    """A Camera shows the world from its `Transform`, looking along -Z.

    A plain camera, which has no `viewport` and no `target`, fills the window. See docs/cameras.md.
    """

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
    """Whether the camera may be used. Of several active plain ones, the newest entity's is."""
    viewport: ViewportField = ViewportField(None)
    """The part of the window, or of `target`, that it draws, in fractions from the bottom left.

    It is drawn over the plain camera's picture, and over the viewports of older entities.
    """
    target: TargetField = TargetField(None)
    """The texture that it draws, before the window is drawn. With None, it draws in the window."""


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
