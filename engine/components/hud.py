"""Defines the HUD's widgets, which are drawn flat over the scene.

Each is put at an `anchor` of its parent widget or of the window, and moved `offset` points right
and up from there. A point is a pixel on an ordinary screen. Higher layers, and then newer entities,
are on top. A child's layer is added to its parent's.
"""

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
)
from engine.components.record import Record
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
    """The width at which lines are wrapped, in points. With None, they are not."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""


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
