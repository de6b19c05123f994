"""Works out the value that a key or the pointer gives a slider, a toggle or a choice."""

from engine.components import HudChoice, HudSlider, HudToggle
from engine.hud import control_shapes

_MOUSE_STEPS, _KEY_STEPS = 100, 20  # of a slider with no step of its own


def stepped(control: HudSlider | HudToggle | HudChoice, way: int) -> object:
    """Return the value after a step to the right (1) or to the left (-1)."""
    if isinstance(control, HudToggle):
        return way > 0
    if isinstance(control, HudChoice):
        options = control.options or (control.value,)
        index = options.index(control.value) + way if control.value in options else 0
        return options[index % len(options)]
    span = abs(control.high - control.low)
    share = control.step / span if control.step and span else 1 / _KEY_STEPS
    return slider_value(control, control_shapes.slider_fraction(control) + way * share)


def slider_value(slider: HudSlider, fraction: float) -> float:
    """Return the value that the player can choose nearest to a fraction of a slider's track."""
    span = slider.high - slider.low
    if not span or not 0 < fraction < 1:
        return slider.high if fraction > 0 else slider.low
    step = slider.step or abs(span) / _MOUSE_STEPS
    value = float(f"{slider.low + round(fraction * span / step) * step:.12g}")  # 0.3, and exactly
    low, high = sorted((slider.low, slider.high))
    return min(max(round(value, 12) + 0.0, low), high)
