"""Hands root motion, which comes a frame at a time, to a Character, which moves in fixed steps.

Physics runs before animation. So a frame's steps walk what the clips are foreseen to give, and a
*stride* keeps account of the difference from what they then give.
"""

from engine.components.physics import Character
from engine.components.record import row_of, table_of

# Along x and z: the metres that were given and not walked, and the velocity for this frame's steps.
Stride = tuple[float, float, float, float]

_STILL = 0.0, 0.0, 0.0, 0.0
_ROUNDING = 1e-9  # metres


def _strides() -> dict[int, Stride]:
    return table_of(Character).held.setdefault("strides", {})  # type: ignore[return-value]


def stride_of(character: Character) -> Stride | None:
    """Return a Character's stride, or None if no root motion drives it."""
    return _strides().get(row_of(character))


def set_stride(character: Character, stride: Stride) -> None:
    """Have root motion drive a Character in place of its `walk`."""
    _strides()[row_of(character)] = stride
    if stride[2] or stride[3]:
        character.walk = character.walk  # marks it as written, which wakes it


def plan_stride(character: Character, x: float, z: float, seconds: float) -> None:
    """Have steps of this many seconds walk what is left, and the root motion that is foreseen."""
    left_x, left_z, _, _ = stride_of(character) or _STILL
    pace = [it / seconds if abs(it) > _ROUNDING else 0.0 for it in (left_x + x, left_z + z)]
    set_stride(character, (left_x, left_z, pace[0], pace[1]))


def add_stride(character: Character, x: float, z: float) -> None:
    """Add the root motion that a frame's clips gave."""
    left_x, left_z, _, _ = stride_of(character) or _STILL
    set_stride(character, (left_x + x, left_z + z, 0.0, 0.0))


def end_stride(character: Character) -> None:
    """Give a Character back to its `walk`."""
    _strides().pop(row_of(character), None)
    character.walk = character.walk


def take_walk(character: Character, step: float) -> tuple[float, ...]:
    """Return the velocity at which a Character tries to walk in a physics step."""
    if not (stride := stride_of(character)):
        return tuple(character.walk)
    x, z, pace_x, pace_z = stride
    _strides()[row_of(character)] = x - pace_x * step, z - pace_z * step, pace_x, pace_z
    return pace_x, 0, pace_z
