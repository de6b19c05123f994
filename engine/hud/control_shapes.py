"""Gives the size of each kind of control, and the places of its parts. Lengths are in ems."""

from engine.components import HudButton, HudChoice, HudSlider, HudToggle
from engine.components.hud_controls import Control
from engine.hud.rect import Rect
from engine.hud.text_metrics import TextMetrics

PADDING = 0.75
SWITCH = 2.1, 1.1
ARROW = 1.2
_FIELD = 11  # the width of the part that holds a value
_READOUT = 3.3  # the part of that for a slider's number


def natural_size(control: Control, metrics: TextMetrics) -> tuple[float, float]:
    """Return the size in pixels at which nothing in a control is cut short."""
    em = metrics.pixels
    label, height = metrics.size(control.text)
    if isinstance(control, HudButton):
        width = max(label + em, 1.5 * em)
    else:
        width = label + _field_width(control, metrics) + em * bool(control.text)
    return round(width + 2 * PADDING * em), max(2 * em, height + round(0.7 * em))


def split(control: Control, rect: Rect, metrics: TextMetrics) -> tuple[Rect, Rect]:
    """Return the part of a control that has its label, and the part that has its value."""
    em = metrics.pixels
    inner = rect.inset(PADDING * em, 0)
    if not control.text:
        return inner._replace(width=0), inner
    width = _field_width(control, metrics)
    if not isinstance(control, HudToggle):  # the fields of a column line up, unless it is narrow
        beside_label = inner.width - metrics.width(control.text) - em / 2
        width = min(max(width, 0.46 * inner.width), max(beside_label, 0.46 * inner.width))
    label = inner._replace(width=max(inner.width - width - em / 2, 0))
    return label, inner.place((width, inner.height), (1, 0))


def slider_track(field: Rect, em: float) -> Rect:
    """Return the line along which the middle of a slider's knob moves."""
    track = field._replace(width=max(field.width - _READOUT * em, field.width / 2))
    return track.inset(0.45 * em, track.height / 2 - 0.125 * em)


def slider_fraction(slider: HudSlider) -> float:
    """Return how far along its track a slider is, from 0 to 1."""
    span = slider.high - slider.low
    return min(max((slider.value - slider.low) / span, 0), 1) if span else 0


def _field_width(control: Control, metrics: TextMetrics) -> float:
    em = metrics.pixels
    if isinstance(control, HudToggle):
        return SWITCH[0] * em
    if isinstance(control, HudChoice):
        return max(map(metrics.width, ("", *control.options))) + (2 * ARROW + 1) * em
    return _FIELD * em
