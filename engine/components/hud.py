"""Defines the HUD's widgets, which are drawn flat over the scene.

Each is put at an `anchor` of its parent widget or of the window, and moved `offset` points right
and up from there. A point is a pixel on an ordinary screen. Higher layers, and then newer entities,
are on top. A child's layer is added to its parent's.
"""

from collections.abc import Iterable
from typing import Any

from engine.components.fields import (
    Choice,
    Color,
    FileField,
    Flag,
    Map,
    Number,
    OptionalNumber,
    Pair,
    Size,
    Text,
    Triple,
)
from engine.components.record import Field, Record
from engine.core.limits import LARGEST
from engine.resources.font import read_font

ANCHORS = {  # as fractions of the window's width and height, from its bottom left
    "center": (0.5, 0.5),
    "top": (0.5, 1),
    "bottom": (0.5, 0),
    "left": (0, 0.5),
    "right": (1, 0.5),
    "top-left": (0, 1),
    "top-right": (1, 1),
    "bottom-left": (0, 0),
    "bottom-right": (1, 0),
}
PAPER, SLATE, ACCENT = (0.92, 0.93, 0.96), (0.14, 0.16, 0.21), (1, 0.77, 0.44)


class _OptionalColor(Field[Triple | None, Iterable[float] | str | None]):
    """Holds an sRGB colour or None, which is stored as -1."""

    dtype = Color.dtype
    rule = f"{Color.rule}, or None"

    def encode(self, value: Any) -> list[float]:
        return [-1, -1, -1] if value is None else Color(PAPER).encode(value)

    def decode(self, stored: list[float]) -> Triple | None:
        red, green, blue = stored
        return None if red < 0 else (red, green, blue)


class HudText(Record):
    """A HudText draws lines of text flat over the scene. See docs/hud.md."""

    __slots__ = ()
    text: Text = Text("")
    """The text. It is never markup, and any line ending starts a new line."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    size: Number = Number(20, low=1, high=1000)
    """The font size, in points."""
    color: Color = Color((1, 1, 1))
    """The colour of the text, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it is invisible."""
    font: FileField = FileField(None, "a font", read_font)
    """A TTF or OTF file. The default fonts draw whatever it lacks, or with None, everything."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The width at which lines are wrapped, in points. With None, see `wrap`."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    above: OptionalNumber = OptionalNumber(None, low=-LARGEST)
    """With a number, it follows the point that many metres above its parent in the world."""
    wrap: Flag = Flag(False)
    """Whether lines wrap to fit its parent widget or the window. In a `HudBox` they always do."""
    through_walls: Flag = Flag(True)
    """Whether it shows while a collider hides the point in the world that it follows."""


class HudImage(Record):
    """A HudImage draws an image or a plain rectangle flat over the scene. See docs/hud.md."""

    __slots__ = ()
    image: Map = Map(None)
    """The image. With None, it is a plain rectangle of `color`."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    size: Size = Size(None, axes=2, may_be_flat=True)
    """Its width and height, in points. With None, each texel of the image is one point.

    A plain rectangle needs a size, or `fill`.
    """
    color: Color = Color((1, 1, 1))
    """The sRGB colour that multiplies the image."""
    opacity: Number = Number(1, high=1)
    """The factor on the image's alpha. At 0 it is invisible."""
    fill: Flag = Flag(False)
    """Whether it is stretched over its parent widget, or with none, over the whole window."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    above: OptionalNumber = OptionalNumber(None, low=-LARGEST)
    """With a number, it follows the point that many metres above its parent in the world."""
    through_walls: Flag = Flag(True)
    """Whether it shows while a collider hides the point in the world that it follows."""


class HudBar(Record):
    """A HudBar shows how full something is, such as health. See docs/hud.md."""

    __slots__ = ()
    value: Number = Number(1, low=-LARGEST)
    """The amount. At 0 or less the bar is empty."""
    high: Number = Number(1, exclusive=True)
    """The amount from which it is full."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its width, in points. With None it is 160, or suits its `HudBox`."""
    height: Number = Number(12, exclusive=True)
    """Its height, in points."""
    color: Color = Color(ACCENT)
    """The colour of the full part, in sRGB."""
    background: Color = Color(SLATE)
    """The colour of the empty part, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it is invisible."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    above: OptionalNumber = OptionalNumber(None, low=-LARGEST)
    """With a number, it follows the point that many metres above its parent in the world."""
    through_walls: Flag = Flag(True)
    """Whether it shows while a collider hides the point in the world that it follows."""


class HudBox(Record):
    """A HudBox lays out its children's widgets in a column or a row, the oldest first.

    It scrolls if they do not fit. See docs/hud.md#rows-and-columns.
    """

    __slots__ = ()
    direction: Choice[str] = Choice(("column", "row"))
    """Whether its children go from the top down, or from left to right."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    gap: Number = Number(8)
    """The space between two children, in points."""
    padding: Number = Number(0)
    """The space round its children, in points."""
    align: Choice[str] = Choice(("stretch", "start", "center", "end"))
    """Where its children are across its direction. "start" is the left, or the top of a row.

    "stretch" widens those that have no `width` to fill the box, and centres the others.
    """
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its width in points, or None to suit its children. It is never wider than the window."""
    height: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its height in points, or None to suit its children. It is never higher than the window."""
    background: _OptionalColor = _OptionalColor(None)
    """The sRGB colour of a panel behind its children, which also takes clicks."""
    opacity: Number = Number(0.94, high=1)
    """How opaque the panel is."""
    scroll: Number = Number(0)
    """How far it is scrolled from its start, in points. Past its end, it shows the end."""
    modal: Flag = Flag(False)
    """Whether it frees the mouse and takes every click, and only the controls in it work."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    above: OptionalNumber = OptionalNumber(None, low=-LARGEST)
    """With a number, it follows the point that many metres above its parent in the world."""
    through_walls: Flag = Flag(True)
    """Whether it shows while a collider hides the point in the world that it follows."""


class Crosshair(Record):
    """A Crosshair draws an aiming mark in the middle of the window."""

    __slots__ = ()
    shape: Choice[str] = Choice(("cross", "dot", "ring"))
    """The shape of the mark."""
    size: Number = Number(14, low=1, high=1000)
    """Its width and height, in points."""
    color: Color = Color((1, 1, 1))
    """Its colour, in sRGB."""
    opacity: Number = Number(0.8, high=1)
    """How opaque it is. At 0 it is invisible."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order among the HUD's widgets: higher layers are on top."""
