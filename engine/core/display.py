"""The size of the picture, and how much of it the renderer may leave out."""

from dataclasses import dataclass


@dataclass
class Display:
    """What the picture is shown on. The window loop writes it, or with no window, `App.resize`."""

    size: tuple[int, int]  # in pixels; a side is 0 while the window is minimised
    pixel_ratio: float = 1  # pixels a point
    render_scale: float = 1  # from dynamic resolution; `Settings.render_scale` overrules it
    may_reduce_shading: bool = True
