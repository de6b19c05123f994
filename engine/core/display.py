"""Defines `Display`: the output's size, and the scale that dynamic resolution chose."""

from dataclasses import dataclass


@dataclass
class Display:
    """Describes the output. The window loop writes it, or with no window, `App.resize` does."""

    size: tuple[int, int]  # in pixels; a side is 0 while the window is minimised
    pixel_ratio: float = 1  # pixels a point
    render_scale: float = 1  # from dynamic resolution; `Settings.render_scale` overrules it
