"""Defines the HUD's controls: the widgets that the mouse, the keys and a gamepad operate."""

from collections.abc import Callable, Iterable
from typing import Any

from engine.components.fields import (
    Choice,
    Color,
    FileField,
    Flag,
    Number,
    ObjectField,
    OptionalNumber,
    Pair,
    Text,
    texts,
)
from engine.components.hud import (
    ACCENT,
    ANCHORS,
    PAPER,
    SLATE,
    Crosshair,
    HudBar,
    HudBox,
    HudImage,
    HudText,
)
from engine.components.record import Field, Record, row_of
from engine.core.errors import check_call
from engine.core.limits import HUD_TEXT, LARGEST
from engine.resources.font import read_font

Handler = Callable[..., object] | str | None


class HandlerField(Field[Handler, Handler]):
    """Holds a function that is called with `arguments`, or the name of an event to emit.

    The record holds it, and not the table: a function often refers to its own widget, and the
    collector could never free a cycle that the table reaches.
    """

    dtype = "?"

    def __init__(self, default: None, *arguments: str) -> None:
        super().__init__(default)
        self._arguments = arguments
        self.rule = f"a function that takes ({', '.join(arguments)}), an event's name, or None"

    def encode(self, value: Any) -> bool:
        return value is not None

    def __get__(self, record: Record | None, owner: type | None = None) -> Handler:
        if record is None:
            return super().__get__(record)
        return getattr(record, "_handlers", {}).get(self.name)

    def __set__(self, record: Record, value: Handler) -> None:
        if callable(value):
            check_call(value, self._arguments, self.label)
        elif not (value is None or (isinstance(value, str) and value)):
            raise self.refusal(value)
        handlers = getattr(record, "_handlers", {}) | {self.name: value}  # clones share the old
        object.__setattr__(record, "_handlers", handlers)
        self.table.write(self.name, row_of(record), self.encode(value))


class _Options(ObjectField[tuple[str, ...], Iterable[str]]):
    rule = "several texts, no two the same"

    def checked(self, value: Any) -> tuple[str, ...]:
        if len(options := texts(value)) != len(set(options)) or isinstance(value, set):
            raise ValueError
        return options


class _Chosen(Text):
    """Holds one of a HudChoice's options. Until one is chosen, it reads as the first."""

    def __get__(self, record: Record | None, owner: type | None = None) -> str:
        return super().__get__(record) or next(iter(getattr(record, "options", ())), "")


class HudButton(Record):
    """A HudButton does something when the player clicks it. See docs/controls.md."""

    __slots__ = ("_handlers",)
    text: Text = Text("")
    """The text on it."""
    on_click: HandlerField = HandlerField(None)
    """The function to call, which may be async, or the name of an event to emit with the entity.

    A scene file saves a name, and warns that it cannot save a function.
    """
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    size: Number = Number(20, low=1, high=1000)
    """The font size, in points. The control is twice as high."""
    color: Color = Color(PAPER)
    """The colour of its text, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it cannot be seen or used."""
    font: FileField = FileField(None, "a font", read_font)
    """A TTF or OTF file. The default fonts draw whatever it lacks, or with None, everything."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its width, in points. With None, it suits its text, or its `HudBox`."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    enabled: Flag = Flag(True)
    """Whether the player can use it. If not, it is dimmed."""
    focusable: Flag = Flag(True)
    """Whether the keys and a gamepad can reach it. If not, only the mouse can."""
    background: Color = Color(SLATE)
    """The colour of its face, in sRGB."""
    accent: Color = Color(ACCENT)
    """The sRGB colour that marks its focus and its value."""
    above: OptionalNumber = OptionalNumber(None, low=-LARGEST)
    """With a number, it follows the point that many metres above its parent in the world."""
    through_walls: Flag = Flag(True)
    """Whether it shows while a collider hides the point in the world that it follows."""


class HudSlider(Record):
    """A HudSlider lets the player choose a number. See docs/controls.md."""

    __slots__ = ("_handlers",)
    text: Text = Text("")
    """The label at its left."""
    value: Number = Number(0, low=-LARGEST)
    """The number."""
    on_change: HandlerField = HandlerField(None, "value")
    """What the player's move calls with the new `value`, or the name of an event."""
    low: Number = Number(0, low=-LARGEST)
    """The value at its left end."""
    high: Number = Number(1, low=-LARGEST)
    """The value at its right end."""
    step: OptionalNumber = OptionalNumber(None, exclusive=True)
    """The difference between two values that the player can choose, counted from `low`.

    With None, the mouse moves it by hundredths of its range, and a key by twentieths.
    """
    unit: Text = Text("")
    """The text after the number that it shows. With "%", 1 is shown as 100%."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    size: Number = Number(20, low=1, high=1000)
    """The font size, in points. The control is twice as high."""
    color: Color = Color(PAPER)
    """The colour of its text, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it cannot be seen or used."""
    font: FileField = FileField(None, "a font", read_font)
    """A TTF or OTF file. The default fonts draw whatever it lacks, or with None, everything."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its width, in points. With None, it suits its text, or its `HudBox`."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    enabled: Flag = Flag(True)
    """Whether the player can use it. If not, it is dimmed."""
    focusable: Flag = Flag(True)
    """Whether the keys and a gamepad can reach it. If not, only the mouse can."""
    background: Color = Color(SLATE)
    """The colour of its face, in sRGB."""
    accent: Color = Color(ACCENT)
    """The sRGB colour that marks its focus and its value."""


class HudToggle(Record):
    """A HudToggle is a switch that the player turns on and off. See docs/controls.md."""

    __slots__ = ("_handlers",)
    text: Text = Text("")
    """The label at its left."""
    value: Flag = Flag(False)
    """Whether it is on."""
    on_change: HandlerField = HandlerField(None, "value")
    """What the player's click calls with the new `value`, or the name of an event."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    size: Number = Number(20, low=1, high=1000)
    """The font size, in points. The control is twice as high."""
    color: Color = Color(PAPER)
    """The colour of its text, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it cannot be seen or used."""
    font: FileField = FileField(None, "a font", read_font)
    """A TTF or OTF file. The default fonts draw whatever it lacks, or with None, everything."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its width, in points. With None, it suits its text, or its `HudBox`."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    enabled: Flag = Flag(True)
    """Whether the player can use it. If not, it is dimmed."""
    focusable: Flag = Flag(True)
    """Whether the keys and a gamepad can reach it. If not, only the mouse can."""
    background: Color = Color(SLATE)
    """The colour of its face, in sRGB."""
    accent: Color = Color(ACCENT)
    """The sRGB colour that marks its focus and its value."""


class HudChoice(Record):
    """A HudChoice lets the player step through some options. See docs/controls.md."""

    __slots__ = ("_handlers",)
    text: Text = Text("")
    """The label at its left."""
    options: _Options = _Options(())
    """The texts to choose from."""
    value: _Chosen = _Chosen("")
    """The option that is chosen. At first it is the first."""
    on_change: HandlerField = HandlerField(None, "value")
    """What the player's choice calls with the new `value`, or the name of an event."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    size: Number = Number(20, low=1, high=1000)
    """The font size, in points. The control is twice as high."""
    color: Color = Color(PAPER)
    """The colour of its text, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it cannot be seen or used."""
    font: FileField = FileField(None, "a font", read_font)
    """A TTF or OTF file. The default fonts draw whatever it lacks, or with None, everything."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its width, in points. With None, it suits its text, or its `HudBox`."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    enabled: Flag = Flag(True)
    """Whether the player can use it. If not, it is dimmed."""
    focusable: Flag = Flag(True)
    """Whether the keys and a gamepad can reach it. If not, only the mouse can."""
    background: Color = Color(SLATE)
    """The colour of its face, in sRGB."""
    accent: Color = Color(ACCENT)
    """The sRGB colour that marks its focus and its value."""


class HudEntry(Record):
    """A HudEntry lets the player type a line of text. See docs/controls.md."""

    __slots__ = ("_handlers",)
    text: Text = Text("")
    """The label at its left."""
    value: Text = Text("")
    """The text that has been typed."""
    on_change: HandlerField = HandlerField(None, "value")
    """What the player's every edit calls with the new `value`, or the name of an event."""
    on_submit: HandlerField = HandlerField(None, "value")
    """What Enter calls with `value`, or the name of an event."""
    placeholder: Text = Text("")
    """The dim text that it shows while it is empty."""
    limit: Number = Number(200, low=1, high=HUD_TEXT.most)
    """The most characters that the player can enter."""
    anchor: Choice[str] = Choice(tuple(ANCHORS))
    """Which corner, edge or middle of the window, or of its parent widget, it sits at."""
    offset: Pair = Pair((0, 0))
    """How far it is moved from its anchor, in points right and up."""
    size: Number = Number(20, low=1, high=1000)
    """The font size, in points. The control is twice as high."""
    color: Color = Color(PAPER)
    """The colour of its text, in sRGB."""
    opacity: Number = Number(1, high=1)
    """How opaque it is. At 0 it cannot be seen or used."""
    font: FileField = FileField(None, "a font", read_font)
    """A TTF or OTF file. The default fonts draw whatever it lacks, or with None, everything."""
    width: OptionalNumber = OptionalNumber(None, exclusive=True)
    """Its width, in points. With None, it suits its text, or its `HudBox`."""
    layer: Number = Number(0, low=-LARGEST)
    """The drawing order: higher layers, then newer entities, are on top. A parent's is added."""
    visible: Flag = Flag(True)
    """Whether it and its children are shown."""
    enabled: Flag = Flag(True)
    """Whether the player can use it. If not, it is dimmed."""
    focusable: Flag = Flag(True)
    """Whether the keys and a gamepad can reach it. If not, only the mouse can."""
    background: Color = Color(SLATE)
    """The colour of its face, in sRGB."""
    accent: Color = Color(ACCENT)
    """The sRGB colour that marks its focus and its value."""


Control = HudButton | HudSlider | HudToggle | HudChoice | HudEntry
Widget = HudBox | HudImage | HudBar | Control | HudText | Crosshair
