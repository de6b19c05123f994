"""What is drawn flat over the scene.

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
from engine.resources.font import read_typeface

ANCHORS = {  # as shares of the window's width and height, from its bottom left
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
    """Lines of text, `size` points tall. With a `width`, longer ones are broken between words."""

    __slots__ = ()
    text: Text = Text("")
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    offset: Pair = Pair((0, 0))
    size: Number = Number(20, low=1, high=1000)
    color: Color = Color((1, 1, 1))
    opacity: Number = Number(1, high=1)
    font: FileField = FileField(None, "a font", read_typeface)
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    layer: Number = Number(0, low=-LARGEST)


class HudImage(Record):
    """A picture times `color`; with no `image`, a plain rectangle. With `fill`, it is stretched
    over its parent or the window. With no `size`, a texel is a point.
    """

    __slots__ = ()
    image: Map = Map(None)
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    offset: Pair = Pair((0, 0))
    size: Size = Size(None, axes=2, may_be_flat=True)
    color: Color = Color((1, 1, 1))
    opacity: Number = Number(1, high=1)
    fill: Flag = Flag(False)
    layer: Number = Number(0, low=-LARGEST)


class Crosshair(Record):
    """In the middle of the window, `size` points across."""

    __slots__ = ()
    shape: Choice[str] = Choice(("cross", "dot", "ring"))
    size: Number = Number(14, low=1, high=1000)
    color: Color = Color((1, 1, 1))
    opacity: Number = Number(0.8, high=1)
    layer: Number = Number(0, low=-LARGEST)
