"""Parses the long runs of numbers in text files."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BYTES_AT_ONCE = 2**18  # numpy needs many times the memory of the text that it is given
_TO_SPACES = bytes.maketrans(b"\n\r\v\f", b"    ")
_BLANK = re.compile(rb"\s")
_WINDOWS_NAN = re.compile(rb"1\.#(?:IND|QNAN|SNAN|INF)\d*")  # as old C libraries print them


class NotANumberError(ValueError):
    """A word is not a number. `offset` is its place in the text."""

    def __init__(self, word: str, offset: int, what: str) -> None:
        super().__init__(f"{word[:40]!r} is not {what}{comma_advice(word)}")
        self.word, self.offset = word, offset


def parse_numbers(text: bytes, kind: type[Any] = np.float64) -> NDArray[Any]:
    """Return the words of `text` as np.float64 or np.int64, or raise NotANumberError."""
    batches = []
    for start, end in batches_of(text, _BLANK):
        try:
            batches.append(_parsed(text[start:end], kind))
        except ValueError:
            word = _first_unreadable(list(re.finditer(rb"\S+", text[start:end])), kind)
            what = "a whole number" if kind is np.int64 else "a number"
            raise NotANumberError(
                word[0].decode(errors="replace"), start + word.start(), what
            ) from None
    return np.concatenate(batches) if batches else np.empty(0, kind)


def batches_of(
    text: bytes, boundary: re.Pattern[bytes], start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each batch of `text`. A batch ends after a `boundary`."""
    end = len(text) if end is None else end
    while start < end:
        found = boundary.search(text, start + _BYTES_AT_ONCE, end)
        reached = found.end() if found else end
        yield start, reached
        start = reached


def line_at(text: bytes, offset: int) -> int:
    """Return the number of the line that holds `offset`, whichever way lines end."""
    return 1 + (text.count(b"\n", 0, offset) or text.count(b"\r", 0, offset))


def comma_advice(text: str) -> str:
    """Return what to add to a message about `text` if it has a comma, or else nothing."""
    return ": write numbers with a decimal point, and no commas" if "," in text else ""


def refuse_utf16(data: bytes) -> None:
    """Raise ValueError if a file that should be text starts as UTF-16 does."""
    if b"\0" in data[:4]:
        raise ValueError("it is UTF-16, or no text at all: save it as UTF-8")


def _parsed(text: bytes, kind: type[Any]) -> NDArray[Any]:
    text = text.translate(_TO_SPACES)
    if kind is np.int64 and text.translate(None, b"0123456789+- \t"):
        raise ValueError  # numpy before 2.3 would round it
    if b"#" in text:
        text = _WINDOWS_NAN.sub(b"nan", text)
    row = text.decode("ascii") + " 0"  # numpy warns of an empty row
    return np.loadtxt([row], kind, comments=None, ndmin=1)[:-1]


def _first_unreadable(words: list[re.Match[bytes]], kind: type[Any]) -> re.Match[bytes]:
    """Return the first word that does not parse, found by bisection."""
    while len(words) > 1:
        half = words[: len(words) // 2]
        try:
            _parsed(b" ".join(word[0] for word in half), kind)
            words = words[len(half) :]
        except ValueError:
            words = half
    return words[0]
