"""Defines `Sprite` and `Label`: an image and some text that stand in the world."""

from engine.components.fields import (
    Choice,
    Color,
    FileField,
    Flag,
    Map,
    Number,
    OptionalNumber,
    Text,
)
from engine.components.hud import ANCHORS
from engine.components.particle_fields import Sheet
from engine.components.record import Record
from engine.resources.font import read_font

ALIGNMENTS = {"center": 0.5, "left": 0, "right": 1}
_BILLBOARDS = (True, "upright", False)


class _Frame(Number):
    has_own_ticks = True


class Sprite(Record):
    """A Sprite draws an image that stands in the world, at its entity's `Transform`.

    It is drawn as a blended mesh is, so it can be picked, and a `ShadowCaster` gives it a shadow.
    See docs/particles.md#sprites.
    """

    __slots__ = ()
    image: Map = Map(None)
    """The image. With None, it is a plain square of `color`."""
    size: Number = Number(1, exclusive=True)
    """Its height, in metres. Its width follows from the shape of a frame."""
    color: Color = Color((1, 1, 1))
    """The sRGB colour that multiplies the image."""
    opacity: Number = Number(1, high=1)
    """The factor on the image's alpha. At 0 it is invisible."""
    billboard: Choice[bool | str] = Choice(_BILLBOARDS)
    """Whether it faces each camera. An "upright" one turns only about the world's Y axis.

    With False it faces its Transform's +Z, and shows from behind too.
    """
    lit: Flag = Flag(False)
    """Whether it is lit as a matt surface is. Otherwise it has its own colours."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of it is at the entity's position."""
    sheet: Sheet = Sheet((1, 1))
    """The columns and rows of frames in `image`, which go in reading order."""
    frame: _Frame = _Frame(0)
    """The frame that shows, counted from 0. A fraction is rounded down, and it wraps round."""
    fps: Number = Number(0)
    """How many frames `frame` advances by in each second, in a loop."""
    pixelated: Flag = Flag(False)
    """Whether enlarged texels stay sharp squares, as pixel art needs."""


class Label(Record):
    """A Label draws lines of text that stand in the world, at its entity's `Transform`.

    It has the scripts and fonts that a `HudText` has, but meshes in front hide it. See
    docs/particles.md#labels.
    """

    __slots__ = ()
    text: Text = Text("")
    """The text. It is never markup, and any line ending starts a new line."""
    size: Number = Number(0.25, exclusive=True)
    """The font size, in metres."""
    color: Color = Color((1, 1, 1))
    """The colour of the text, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it is invisible."""
    billboard: Choice[bool | str] = Choice(_BILLBOARDS)
    """Whether it faces each camera. An "upright" one turns only about the world's Y axis.

    With False it faces its Transform's +Z, and shows from behind too.
    """
    lit: Flag = Flag(False)
    """Whether it is lit as a matt surface is. Otherwise it has its own colour."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of it is at the entity's position."""
    font: FileField = FileField(None, "a font", read_font)
    """A TTF or OTF file. The default fonts draw whatever it lacks, or with None, everything."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The width at which lines are wrapped, in metres. With None, they are not."""
    align: Choice[str] = Choice(tuple(ALIGNMENTS))
    """Where a short line stands beside a longer one."""
    outline: Flag = Flag(True)
    """Whether the letters have a black edge, so that they read on any background."""
