"""Hands root motion, which comes a frame at a time, to a Character, which moves in fixed steps.

A *stride* is the root motion that a Character has been given and has not yet walked.
"""

from engine.components.physics import Character
from engine.components.record import row_of, table_of

Stride = tuple[float, float, float]  # metres along x and z that are left to walk, and in how long

_SLACK = 0.025  # seconds that may wait beyond a frame. After a long frame the rest is caught up


def _strides() -> dict[int, Stride]:
    return table_of(Character).held.setdefault("strides", {})  # type: ignore[return-value]


def stride_of(character: Character) -> Stride | None:
    """Return what a Character has left to walk, or None if no root motion drives it."""
    return _strides().get(row_of(character))


def set_stride(character: Character, stride: Stride) -> None:
    """Have root motion drive a Character in place of its `walk`."""
    _strides()[row_of(character)] = stride
    if stride[0] or stride[1]:
        character.walk = character.walk  # marks it as written, which wakes it


def add_stride(character: Character, x: float, z: float, dt: float) -> None:
    """Add the root motion of a frame of `dt` seconds."""
    left = stride_of(character)
    if dt or not left:
        left_x, left_z, seconds = left or (0, 0, 0)
        set_stride(character, (left_x + x, left_z + z, min(seconds, _SLACK) + dt))


def end_stride(character: Character) -> None:
    """Give a Character back to its `walk`."""
    _strides().pop(row_of(character), None)
    character.walk = character.walk


def take_walk(character: Character, step: float) -> tuple[float, ...]:
    """Return the velocity at which a Character tries to walk in a physics step."""
    if not (stride := stride_of(character)):
        return tuple(character.walk)
    x, z, seconds = stride
    part = step / max(seconds, step)
    _strides()[row_of(character)] = x * (1 - part), z * (1 - part), max(seconds - step, 0)
    return x * part / step, 0, z * part / step
