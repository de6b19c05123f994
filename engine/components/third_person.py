"""Defines `ThirdPerson`, the controls of a camera that orbits what the player steers."""

from collections.abc import Iterable
from typing import Any

from engine.components.entity_field import EntityField
from engine.components.fields import Flag, Number, ObjectField, OptionalNumber, texts
from engine.components.record import Record
from engine.core.limits import LARGEST


class _Layers(ObjectField[tuple[str, ...], Iterable[str]]):
    rule = "the name of a collision layer, or several of them"

    def checked(self, value: Any) -> tuple[str, ...]:
        return (value,) if isinstance(value, str) else tuple(sorted(set(texts(value))))


class ThirdPerson(Record):
    """A ThirdPerson makes the `Camera` on its entity orbit a target, which the player steers.

    The mouse or a stick turns the camera, and colliders draw it in. The keys walk the target's
    `Character`, relative to the view. See docs/third-person.md.
    """

    __slots__ = ()
    target: EntityField = EntityField(None)
    """The entity that it follows. With None, or once that is gone, the camera stays where it is."""
    distance: Number = Number(4)
    """How far behind the target it is when nothing is in the way, in metres."""
    height: OptionalNumber = OptionalNumber(None, low=-LARGEST)
    """The height of the point that it looks at, in metres above the target's feet.

    With None, that is at a Character's neck, and otherwise at the target's own position.
    """
    shoulder: Number = Number(0, low=-LARGEST)
    """How far to the right of the target it looks, in metres."""
    speed: Number = Number(3)
    """How fast the target walks, in metres a second."""
    sprint: Number = Number(2)
    """The factor on `speed` while the "sprint" action is held."""
    turn_speed: Number = Number(720)
    """How fast the target turns to face its way, in degrees a second. At 0 it is not turned."""
    sensitivity: Number = Number(0.12)
    """How fast the camera turns, in degrees for each pixel of mouse motion."""
    invert: Flag = Flag(False)
    """Whether looking up and looking down are swapped."""
    ignores: _Layers = _Layers(())
    """The collision layers that the camera passes through, besides those that the target does."""
    hide_distance: OptionalNumber = OptionalNumber(None)
    """How near the camera may come to the point that it looks at before it hides the target.

    It is in metres. With None, it is three times a Character's radius, and 0 for another target.
    """
