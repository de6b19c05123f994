"""Edits the text of a HudEntry: its caret, its selection and its clipboard."""

import string
import unicodedata

from engine.components import HudEntry
from engine.core.input_state import InputEvent, InputState
from engine.hud.text_metrics import TextMetrics
from engine.render.overlay import bidi

_JOINER = "\u200d"
_SPELLING = string.ascii_uppercase + string.ascii_lowercase + string.digits + " -_."
_MOST_UNDONE = 100


class LineEditor:
    """Holds the caret and the selection of the entry that has the focus, and changes its value."""

    def __init__(self, entry: HudEntry, controls: InputState) -> None:
        self.entry, self._controls = entry, controls
        self._caret = self._anchor = len(entry.value)  # the selection is between them
        self._first = 0  # of the characters that show
        self._history: list[tuple[str, int, int]] = []
        self.is_spelling = False  # whether a gamepad is choosing letters

    @property
    def caret(self) -> int:
        return min(self._caret, len(self.entry.value))  # a script may have assigned the value

    @property
    def selection(self) -> tuple[int, int]:
        start, end = sorted((self.caret, min(self._anchor, len(self.entry.value))))
        return start, end

    def shown(self, metrics: TextMetrics, room: float) -> tuple[int, str]:
        """Return the part of the value that fits in `room` pixels with the caret, and its index."""
        line = one_line(self.entry.value)

        def earliest(end: int) -> int:
            return end - metrics.fitting(line[:end][::-1], room - metrics.pixels / 4)

        first = min(self._first, self.caret, earliest(len(line)))
        if first + metrics.fitting(line[first:], room) < self.caret:
            first = earliest(self.caret)
        self._first = first
        return first, line[first : first + metrics.fitting(line[first:], room)]

    def point(self, x: float, metrics: TextMetrics, room: float, *, selects: bool) -> None:
        """Put the caret nearest to a place, in pixels from the left of the text."""
        first, line = self.shown(metrics, room)
        stops = [it for it in range(len(line) + 1) if _is_boundary(line, it)]
        index = first + min(stops, key=lambda it: abs(metrics.spans(line, it, it)[0][0] - x))
        if selects and not 0 <= x <= room:  # dragging past an end scrolls
            index = self._next(index, 1 if index > first else -1)
        self._move(index, selects=selects)

    def select_word(self) -> None:
        self._anchor = self._next_word(self._next(self.caret, 1), -1)
        self._caret = self._next_word(self._anchor, 1)

    def insert(self, text: str) -> None:
        """Put text in the place of the selection, as far as the entry's limit allows."""
        value, (start, end) = self.entry.value, self.selection
        text = "".join(it for it in one_line(text.replace("\r\n", "\n")) if _is_text(it))
        count = min(max(int(self.entry.limit) - len(value) + end - start, 0), len(text))
        while not _is_boundary(text, count):
            count -= 1
        if count or end > start:
            self._history = [*self._history[-_MOST_UNDONE:], (value, self._caret, self._anchor)]
            self.entry.value = value[:start] + text[:count] + value[end:]
            self._move(start + count)

    def press(self, event: InputEvent) -> bool:
        """Do what a key does to the text. Return False for one that does nothing to it."""
        key, held = event.key, {it[1:] for it in event.modifiers}
        if key.startswith("pad_"):
            return self.is_spelling and self._spell(key.rpartition("_")[2])
        # Windows reports AltGr, which types, as Ctrl and Alt.
        is_shortcut = "command" in held or ("ctrl" in held and "alt" not in held)
        if is_shortcut and (letter := self._controls.shortcut_letter(key)):
            self._shortcut(letter)
            return True
        selects, (start, end) = "shift" in held, self.selection
        step = self._next_word if held & {"ctrl", "alt"} else self._next
        if key in ("left", "right"):
            way = 1 if (key == "right") != bidi.paragraph_level(self.entry.value) else -1
            collapses = start < end and not selects
            self._move((start, end)[way > 0] if collapses else step(self.caret, way), selects)
        elif key in ("home", "end"):
            self._move(len(self.entry.value) * (key == "end"), selects)
        elif key in ("backspace", "delete"):
            if start == end:
                self._anchor = step(start, 1 if key == "delete" else -1)
            self.insert("")
        else:
            return False
        return True

    def begin_spelling(self) -> None:
        """Let a gamepad choose letters, from the end of the value."""
        self.is_spelling = True
        self._move(len(self.entry.value))
        self._spell("" if self.entry.value else "right")

    def _spell(self, button: str) -> bool:
        """Change or move the selection, which is the one character that a gamepad is choosing."""
        value, end = self.entry.value, self.selection[1]
        if button in ("up", "down"):
            self._anchor, self._caret = self._next(end, -1), end
            index = _SPELLING.find(value[end - 1 : end]) + (1 if button == "down" else -1)
            self.insert(_SPELLING[index % len(_SPELLING)])
        elif button == "right" and end == len(value):
            self._move(end)
            self.insert("a" if value else "A")
        elif button in ("left", "right"):
            self._move(self._next(end, 1) if button == "right" else self._next(end, -1) or end)
        elif button == "x":
            self.insert("")
        self._anchor = self._next(self.caret, -1)
        return button in ("up", "down", "left", "right", "x")

    def _shortcut(self, letter: str) -> None:
        desktop, (start, end) = self._controls.desktop, self.selection
        if letter == "a":
            self._anchor, self._caret = 0, len(self.entry.value)
        elif letter in "cx" and start < end:
            desktop.clipboard = self.entry.value[start:end]
            if letter == "x":
                self.insert("")
        elif letter == "v" and (text := desktop.clipboard.strip("\r\n")):
            self.insert(text[: 2 * int(self.entry.limit)])
        elif letter == "z" and self._history:
            self.entry.value, self._caret, self._anchor = self._history.pop()

    def _move(self, index: int, selects: bool = False) -> None:
        self._caret, self._anchor = index, self._anchor if selects else index

    def _next(self, index: int, way: int) -> int:
        """Return the next place for the caret, which is never inside an accent or an emoji."""
        value = self.entry.value
        index = min(max(index + way, 0), len(value))
        while not _is_boundary(value, index):
            index += way
        return index

    def _next_word(self, index: int, way: int) -> int:
        value = self.entry.value
        for is_space in (True, False):
            while 0 <= (at := index - (way < 0)) < len(value) and value[at].isspace() == is_space:
                index += way
        return index


def one_line(text: str) -> str:
    """Return text of the same length, with a space for each tab and line ending."""
    return text.translate(dict.fromkeys(map(ord, "\t\r\n\v\f\x85\u2028\u2029"), " "))


def _is_text(character: str) -> bool:
    return unicodedata.category(character) not in ("Cc", "Cs")


def _is_boundary(text: str, index: int) -> bool:
    """Return whether an index is between two of what a reader sees as characters."""
    if not 0 < index < len(text):
        return True
    character = text[index]
    if _is_flag_half(character):
        start = index
        while start and _is_flag_half(text[start - 1]):
            start -= 1
        return (index - start) % 2 == 0
    is_skin_tone = "\U0001f3fb" <= character <= "\U0001f3ff"
    is_hangul_tail = "\u1160" <= character <= "\u11ff"
    is_mark = unicodedata.category(character).startswith("M")
    return not (is_skin_tone or is_hangul_tail or is_mark or _JOINER in text[index - 1 : index + 1])


def _is_flag_half(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"
