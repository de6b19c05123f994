"""Brings a material's colours and factors into range, and warns of each that was not."""

from collections.abc import Callable, Sequence

Warn = Callable[[str], None]

UNPAINTED = 0.8  # the grey of a surface that its file gives no colour
# What KHR_materials_ior writes as 0. A surface then reflects just its specular colour, which is
# how specular-glossiness works.
INFINITE_IOR = 1e4
_ROUNDING = 0.005  # exporters leave values this far out of range
_BRIGHTEST_OVERSHOOT = 4  # a colour above this is not a bright one, but on a scale of 0 to 255


def is_in_bytes(levels: Sequence[float]) -> bool:
    """Return whether a colour is evidently written from 0 to 255."""
    return _BRIGHTEST_OVERSHOOT < max(levels) <= 255


def color_in_range(levels: Sequence[float], what: str, warn: Warn) -> list[float]:
    """Return a colour from 0 to 1. One that is too bright is scaled down, which keeps its hue."""
    white = 255 if is_in_bytes(levels) else max(*levels, 1)
    color = [max(level, 0) / white for level in levels]
    if white > 1 + _ROUNDING or min(levels) < -_ROUNDING:
        interpretation = "on a scale of 0 to 255" if white == 255 else f"as {_format_color(color)}"
        warn(f"{what} {_format_color(levels)} is outside 0 to 1, so it is read {interpretation}")
    return color


def number_in_range(value: float, what: str, warn: Warn, high: float = 1) -> float:
    """Return the nearest number from 0 to `high`."""
    nearest = min(max(value, 0), high)
    if abs(value - nearest) > _ROUNDING:
        warn(f"{what} {value:g} is outside 0 to {high:g}, so it is read as {nearest:g}")
    return nearest


def _format_color(levels: Sequence[float]) -> str:
    return " ".join(f"{level:.4g}" for level in levels)
