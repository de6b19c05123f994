"""Describes how each widget looks, as shapes, texts and images. It calls no GL."""

from collections.abc import Iterator
from typing import NamedTuple

from engine.components import (
    Crosshair,
    HudBar,
    HudBox,
    HudButton,
    HudChoice,
    HudEntry,
    HudImage,
    HudSlider,
    HudText,
    HudToggle,
)
from engine.components.fields import Triple
from engine.components.hud import ANCHORS, PAPER
from engine.components.hud_controls import Control
from engine.components.record import fields_of
from engine.hud import control_shapes
from engine.hud.layout import HudLayout
from engine.hud.line_editor import LineEditor, one_line
from engine.hud.placing import Placed
from engine.hud.rect import Rect
from engine.hud.text_metrics import TextMetrics
from engine.resources.font import Font
from engine.resources.resource import Resource

Tint = tuple[float, float, float, float]  # with premultiplied alpha
_CLEAR: Tint = (0, 0, 0, 0)
_BLACK, _WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
_DISABLED = 0.4  # the opacity


class Shape(NamedTuple):
    """A rectangle with round corners and an outline inside its edge."""

    rect: Rect
    radius: float
    fill: Tint
    outline: Tint = _CLEAR
    outline_width: float = 0


class TextSource(NamedTuple):
    """The arguments of `text_picture`."""

    text: str
    font: Font
    pixels: int
    wrap: float | None
    align: float


class CrosshairSource(NamedTuple):
    """The arguments of `crosshair_picture`."""

    shape: str
    pixels: int


class Picture(NamedTuple):
    """Text, a crosshair or an image over a rectangle. With no source, it is a plain colour."""

    rect: Rect
    source: TextSource | CrosshairSource | Resource | None
    tint: Tint


class Attention(NamedTuple):
    """Says which controls are hovered, pressed or focused, which changes how they look."""

    focused: int | None = None
    hovered: int | None = None
    pressed: int | None = None
    editor: LineEditor | None = None  # of the focused entry
    selection: tuple[int, int, int] | None = None  # its start, its end and the caret
    shows_caret: bool = False


Part = Shape | Picture


def parts_of(placed: Placed, layout: HudLayout, attention: Attention) -> Iterator[Part]:
    """Yield what to draw for a widget, from the bottom up."""
    widget, rect, ratio = placed.widget, placed.rect, layout.display.pixel_ratio
    if isinstance(widget, HudBox):
        yield from _box(placed, widget, ratio)
    elif not widget.opacity:
        return
    elif isinstance(widget, HudText):
        metrics, align = layout.fonts.of(widget, ratio), ANCHORS[widget.anchor][0]
        words = TextSource(widget.text, metrics.font, metrics.pixels, placed.wrap, align)
        yield from [Picture(rect, words, _tint(widget.color, widget.opacity))] * bool(widget.text)
    elif isinstance(widget, HudImage):
        image = fields_of(HudImage)["image"].resource(widget)  # type: ignore[attr-defined]
        yield Picture(rect, image, _tint(widget.color, widget.opacity))
    elif isinstance(widget, Crosshair):
        mark = CrosshairSource(widget.shape, max(round(widget.size * ratio), 1))
        yield Picture(rect, mark, _tint(widget.color, widget.opacity))
    elif isinstance(widget, HudBar):
        yield from _bar(rect, widget, ratio)
    else:
        yield from _ControlLook(placed, widget, layout, attention).parts()


def slider_readout(slider: HudSlider) -> str:
    """Return a slider's value as it shows it."""
    value = slider.value * (100 if slider.unit == "%" else 1)
    digits = 3 if slider.step or abs(slider.high - slider.low) < 1 else 2
    return f"{value:z.{digits}f}".rstrip("0").rstrip(".") + slider.unit


def _box(placed: Placed, box: HudBox, ratio: float) -> Iterator[Part]:
    if box.background and box.opacity:
        radius, edge = min(box.padding + 2, 16) * ratio, _tint(_WHITE, 0.09 * box.opacity)
        yield Shape(placed.rect, radius, _tint(box.background, box.opacity), edge, ratio)
    if scrolling := placed.scrolling:
        for bar, opacity in (scrolling.track, 0.08), (scrolling.thumb, 0.45):
            size = (4 * ratio, bar.height) if scrolling.axis else (bar.width, 4 * ratio)
            yield Shape(bar.place(size, (1, 0)), 2 * ratio, _tint(PAPER, opacity))


def _bar(rect: Rect, bar: HudBar, ratio: float) -> Iterator[Part]:
    edge = _tint(_WHITE, 0.14 * bar.opacity)
    yield Shape(rect, rect.height / 2, _tint(bar.background, 0.9 * bar.opacity), edge, ratio)
    inner = rect.inset(rim := round(min(2 * ratio, rect.height / 6)), rim)
    full = inner._replace(width=inner.width * min(max(bar.value / bar.high, 0), 1))
    yield Shape(full, full.height / 2, _tint(bar.color, bar.opacity))


class _ControlLook:
    """Describes one control in its present state."""

    def __init__(
        self, placed: Placed, control: Control, layout: HudLayout, attention: Attention
    ) -> None:
        self._rect, self._control, self._attention = placed.rect, control, attention
        self._entity, self._ratio = placed.entity, layout.display.pixel_ratio
        self._metrics: TextMetrics = layout.metrics(control)
        self._em, self._fonts = self._metrics.pixels, layout.fonts
        self._opacity = control.opacity * (1 if control.enabled else _DISABLED)

    def parts(self) -> Iterator[Part]:
        control, rect = self._control, self._rect
        yield self._face()
        if isinstance(control, HudButton):
            sunk = rect._replace(y=rect.y - self._ratio * (self._attention.pressed == self._entity))
            yield from self._text(control.text, sunk.inset(self._em / 3, 0), 0.5)
            return
        label, field = control_shapes.split(control, rect, self._metrics)
        yield from self._text(control.text, label, 0)
        if isinstance(control, HudSlider):
            yield from self._slider(control, field)
        elif isinstance(control, HudToggle):
            yield from self._toggle(control, field)
        elif isinstance(control, HudChoice):
            yield from self._choice(control, field)
        else:
            yield from self._entry(control, field)

    def _face(self) -> Shape:
        control, (focused, hovered, pressed, *_) = self._control, self._attention
        color, edge, width = control.background, self._tint(control.color, 0.1), self._ratio
        if focused == self._entity:
            color, edge = _mix(color, control.accent, 0.09), self._tint(control.accent)
            width = round(1.6 * width)
        if hovered == self._entity:
            color = _mix(color, control.color, 0.1)
        if pressed == self._entity and not isinstance(control, HudEntry | HudSlider):
            color = _mix(control.background, control.accent, 0.38)
        return Shape(self._rect, 0.4 * self._em, self._tint(color, 0.94), edge, width)

    def _slider(self, slider: HudSlider, field: Rect) -> Iterator[Part]:
        track = control_shapes.slider_track(field, self._em)
        full = track._replace(width=track.width * control_shapes.slider_fraction(slider))
        yield Shape(track, track.height, self._tint(slider.color, 0.18))
        yield Shape(full, track.height, self._tint(slider.accent))
        side = self._em * (1.05 if self._attention.pressed == self._entity else 0.85)
        knob = Rect(full.right, full.y, 0, full.height).place((side, side), (0.5, 0.5))
        yield Shape(knob, side, self._tint(slider.color))
        start = track.right + self._em / 2
        readout = Rect(start, field.y, field.right - start, field.height)
        yield from self._text(slider_readout(slider), readout, 1, opacity=0.8)

    def _toggle(self, toggle: HudToggle, field: Rect) -> Iterator[Part]:
        width, height = (round(it * self._em) for it in control_shapes.SWITCH)
        track = Rect(*field.place((width, height), (1, 0.5)).whole())
        is_on, rim = toggle.value, round(0.14 * self._em)
        fill = self._tint(toggle.accent) if is_on else self._tint(toggle.color, 0.18)
        yield Shape(track, height, fill)
        knob = track.place((height, height), (is_on, 0)).inset(rim, rim)
        yield Shape(knob, height, self._tint(toggle.background if is_on else toggle.color))

    def _choice(self, choice: HudChoice, field: Rect) -> Iterator[Part]:
        em, room = self._em, field._replace(y=field.y + self._em / 7).inset(self._em / 4, 0)
        large = self._fonts.sized(self._metrics.font, round(1.6 * em))
        for arrow, side in ("\u2039", 0), ("\u203a", 1):
            words = TextSource(arrow, large.font, large.pixels, None, 0)
            yield Picture(
                room.place(large.size(arrow), (side, 0.5)), words, self._tint(choice.accent)
            )
        yield from self._text(choice.value, field.inset(control_shapes.ARROW * self._em, 0), 0.5)

    def _entry(self, entry: HudEntry, field: Rect) -> Iterator[Part]:
        em, metrics, attention = self._em, self._metrics, self._attention
        well = field.inset(-0.5 * em, 0.25 * em)
        yield Shape(well, 0.25 * em, self._tint(_mix(entry.background, _BLACK, 0.5), 0.9))
        if not entry.value:
            yield from self._text(one_line(entry.placeholder), field, 0, opacity=0.4)
        if not (attention.editor and attention.focused == self._entity):
            yield from self._text(one_line(entry.value), field, 0)
            return
        first, line = attention.editor.shown(metrics, field.width)
        indices = *attention.editor.selection, attention.editor.caret
        start, end, caret = (min(max(it - first, 0), len(line)) for it in indices)
        _, y, _, height = field.place((0, 1.2 * em), (0, 0.5))
        for left, right in metrics.spans(line, start, end) if start < end else ():
            band = Rect(field.x + left, y, right - left, height)
            yield Shape(band, self._ratio, self._tint(entry.accent, 0.35))
        yield from self._text(line, field, 0)
        if attention.shows_caret and not attention.editor.is_spelling:
            x = field.x + metrics.spans(line, caret, caret)[0][0]
            yield Shape(Rect(x, y, max(round(em / 12), 1), height), 0, self._tint(entry.accent))

    def _text(self, text: str, room: Rect, align: float, opacity: float = 1) -> Iterator[Part]:
        if text:
            metrics, tint = self._metrics, self._tint(self._control.color, opacity)
            text = metrics.elided(text, room.width)
            words = TextSource(text, metrics.font, metrics.pixels, None, align)
            yield Picture(room.place(metrics.size(text), (align, 0.5)), words, tint)

    def _tint(self, color: Triple, opacity: float = 1) -> Tint:
        return _tint(color, opacity * self._opacity)


def _tint(color: Triple, opacity: float) -> Tint:
    return color[0] * opacity, color[1] * opacity, color[2] * opacity, opacity


def _mix(first: Triple, second: Triple, share: float) -> Triple:
    red, green, blue = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    return red, green, blue
