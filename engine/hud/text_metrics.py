"""Measures the HUD's text with no GL, so that it can be laid out before it is drawn."""

import bisect
import itertools

from engine.components import HudText
from engine.components.hud_controls import Control
from engine.components.record import fields_of
from engine.render.overlay import bidi
from engine.render.overlay.text_raster import text_size
from engine.resources.font import Font, default_font

_MOST_KEPT = 4096


class TextMetrics:
    """Measures text in one font at one size, and remembers the results."""

    def __init__(self, font: Font, pixels: int) -> None:
        self.font, self.pixels = font, pixels
        self._sizes: dict[tuple[str, float | None], tuple[int, int]] = {}

    def size(self, text: str, wrap: float | None = None) -> tuple[int, int]:
        """Return the width and height of text, wrapped at `wrap` pixels."""
        if (key := (text, wrap)) not in self._sizes:
            if len(self._sizes) == _MOST_KEPT:
                self._sizes.clear()
            self._sizes[key] = text_size(text, self.font, self.pixels, wrap)
        return self._sizes[key]

    def width(self, text: str) -> int:
        return self.size(text)[0]

    def fitting(self, text: str, room: float) -> int:
        """Return how many of the text's first characters fit in `room` pixels."""
        enough = 32
        while (fits := self.width(text[:enough]) <= room) and enough < len(text):
            enough *= 2
        if fits:
            return len(text)
        return bisect.bisect_right(range(1, enough), room, key=lambda it: self.width(text[:it]))

    def elided(self, text: str, room: float) -> str:
        """Return the text, or as much of it as fits with an ellipsis."""
        if self.fitting(text, room + 1) == len(text):
            return text
        return text[: self.fitting(text, room - self.width("…"))].rstrip() + "…"

    def spans(self, line: str, start: int, end: int) -> list[tuple[float, float]]:
        """Return where some characters of a line begin and end, once for each direction's run.

        With `start` equal to `end`, the first is the place of a caret there.
        """
        levels, runs = bidi.embedding_levels(line, bidi.paragraph_level(line)), []
        for level, group in itertools.groupby(range(len(line)), levels.__getitem__):
            indices = list(group)
            runs.append((level, (indices[0], indices[-1] + 1, level % 2)))
        found, left = [], 0
        for first, last, is_reversed in bidi.visual_order(runs):
            whole = self.width(line[first:last])
            if first <= end and start <= last:
                near, far = (
                    self.width(line[first:it]) for it in (max(start, first), min(end, last))
                )
                near, far = (whole - far, whole - near) if is_reversed else (near, far)
                found.append((first, (left + near, left + far)))
            left += whole
        return [span for _, span in sorted(found)] or [(0, 0)]


class Fonts:
    """Gives each widget the `TextMetrics` of its font and size."""

    def __init__(self) -> None:
        self._metrics: dict[tuple[Font, int], TextMetrics] = {}

    def of(self, widget: HudText | Control, pixel_ratio: float) -> TextMetrics:
        font = fields_of(widget)["font"].resource(widget) or default_font()  # type: ignore[attr-defined]
        return self.sized(font, max(round(widget.size * pixel_ratio), 1))

    def sized(self, font: Font, pixels: int) -> TextMetrics:
        if (key := (font, pixels)) not in self._metrics:
            if len(self._metrics) == 64:  # a tween goes through many sizes
                self._metrics.clear()
            self._metrics[key] = TextMetrics(*key)
        return self._metrics[key]
