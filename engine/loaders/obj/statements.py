"""Splits an OBJ or MTL file into statements, grouped by keyword, and parses their numbers."""

import collections
import contextlib
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.maths.arrays import Floats, Ints

_LINES_AT_ONCE = 50_000
# Matches consecutive lines with one keyword. Most files are a few long runs, which split quickly.
_RUN = re.compile(r"^[^\S\n]*([^\s#]\S*)(.*(?:\n\1[ \t].*){0,4096})", re.MULTILINE)
_NAN = re.compile(r"(?im)^[^#\n]*(?:nan|1\.#(?:IND|QNAN))")
_COMMENT_AFTER_FILE = re.compile(r'(\.[A-Za-z]{3,4}"?)\s+#.*')
_SURROGATE = re.compile("[\udc80-\udcff]")
_CONTINUED = re.compile(r"^(?:[^#\n]*\\\n)+.*", re.MULTILINE)


class Statement(NamedTuple):
    """One statement and its line number."""

    line: int
    text: str  # after its keyword

    def numbers(self) -> list[float]:
        """Return its numbers. Raise ValueError unless it holds one or more, all finite."""
        words = self.text.partition("#")[0].split()
        with contextlib.suppress(ValueError):
            numbers = [float(word) for word in words]
            if numbers and all(map(math.isfinite, numbers)):
                return numbers
        advice = _comma_advice(self.text)
        raise ValueError(
            f"line {self.line}: it needs finite numbers, not {self.text[:40]!r}{advice}"
        )


class Words(NamedTuple):
    """The words of several statements, without their keywords and comments."""

    letters: bytes  # their ASCII text, with a newline before each statement
    starts: Ints  # each word's offset in `letters`
    counts: Ints  # the number of words in each statement


@dataclass
class Statements:
    """All the statements with one keyword: their line numbers, and the text after the keyword."""

    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def in_force(self, lines: Ints) -> tuple[list[str], Ints]:
        """Return the distinct texts, and the index of the one that applies at each of `lines`.

        This is for statements that set a state, such as `usemtl`. Before the first, "" applies.
        """
        numbers = {"": 0}
        chosen = [0, *(numbers.setdefault(text.strip(), len(numbers)) for text in self.texts)]
        return list(numbers), np.take(chosen, np.searchsorted(self.lines, lines))

    def without_nans(self) -> "Statements":
        """Return these `vn` statements with each NaN normal as zeros, which means no normal.

        Exporters write NaN for the normal of a face that has no area.
        """
        if not any(letter in "".join(self.texts) for letter in "nN"):
            return self
        return Statements(self.lines, ["0 0 0" if _NAN.search(it) else it for it in self.texts])

    def words(self) -> Words:
        """Split the statements into words, without their comments."""
        text = "\n".join(["", *self.texts])
        text = re.sub("#.*", "", text) if "#" in text else text
        letters = text.replace("\N{NO-BREAK SPACE}", " ").encode("ascii", "replace")
        codes = np.frombuffer(letters, np.uint8)
        is_blank = codes <= ord(" ")
        starts = 1 + np.flatnonzero(is_blank[:-1] > is_blank[1:])
        firsts = starts.searchsorted(np.flatnonzero(codes == ord("\n")))
        return Words(letters, starts, np.diff(firsts, append=len(starts)))

    def numbers(self, least: int, width: int) -> tuple[Floats, Ints]:
        """Return a row of numbers for each statement, and how many numbers each had.

        Rows are cut or padded with zeros to `width`. Fewer than `least` numbers is an error.
        """
        letters, _, counts = self.words()
        self.require(counts >= least, f"it needs {least} numbers")
        values = self.parsed(letters, np.float64, "a number")
        self.require(np.abs(values) < 1e30, "its numbers must be finite", counts)
        if (counts == width).all():
            return values.reshape(-1, width), counts
        places = (counts.cumsum() - counts)[:, None] + np.arange(width)
        return values.take(places, mode="clip") * (np.arange(width) < counts[:, None]), counts

    def parsed(self, letters: bytes, kind: type[Any], what: str) -> NDArray[Any]:
        """Parse `Words.letters` as numbers of type `kind`. An error names the line and the word."""
        try:
            return _parsed(letters, kind)
        except ValueError:
            rows = letters.split(b"\n")[1:]
            index = _first_unreadable(rows, kind)
            words = rows[index].split()
            word = words[_first_unreadable(words, kind)].decode()
            raise ValueError(
                f"line {self.lines[index]}: {word[:40]!r} is not {what}{_comma_advice(word)}"
            ) from None

    def require(
        self, is_valid: NDArray[np.bool_], message: str, counts: Ints | None = None
    ) -> None:
        """Raise ValueError with `message` and the line number of the first False in `is_valid`.

        `is_valid` has one entry for each statement or, if `counts` is given, that many for each.
        """
        if not is_valid.all():
            index = int(is_valid.argmin())
            if counts is not None:
                index = int(counts.cumsum().searchsorted(index, side="right"))
            raise ValueError(f"line {self.lines[index]}: {message}")


def read_statements(path: Path, report: Callable[[float], object]) -> dict[str, Statements]:
    """Return a file's statements by lower-case keyword. A keyword that it lacks has none.

    Bytes that are not UTF-8 are kept as surrogates. They are harmless in a comment, and in a
    material's name if both files spell it alike.
    """
    limits.TEXT_FILE.check(path.stat().st_size)
    text = path.read_text("utf-8-sig", "surrogateescape")
    if "\0" in text[:4]:
        raise ValueError("it is UTF-16, or no text at all: save it as UTF-8")
    text = text.rstrip("\0\x1a")  # padding, and DOS's end-of-file mark
    if "\\\n" in text:
        text = _CONTINUED.sub(_on_its_last_line, text)
    found: dict[str, Statements] = collections.defaultdict(Statements)
    line, reached, reported = 1, 0, 0
    for run in _RUN.finditer(text):
        line += text.count("\n", reached, run.start())
        reached, (keyword, rest) = run.start(), run.groups()
        statements, texts = found[keyword.lower()], rest.split(f"\n{keyword}")
        statements.lines += range(line, line + len(texts))
        statements.texts += texts
        if line > reported + _LINES_AT_ONCE:
            report(reached / len(text))
            reported = line
    return found


def without_comment(text: str) -> str:
    """Remove a comment that follows a file name. A "#" before the extension is part of the name."""
    return _COMMENT_AFTER_FILE.sub(r"\1", text)


def encoding_advice(name: str) -> str:
    """Return what to add to a message about `name` if it is not UTF-8, or else nothing."""
    is_utf8 = not _SURROGATE.search(name)
    return "" if is_utf8 else " (a name is not UTF-8: save the OBJ and MTL files as UTF-8)"


def _comma_advice(text: str) -> str:
    return ": write numbers with a decimal point, and no commas" if "," in text else ""


def _on_its_last_line(continued: re.Match[str]) -> str:
    """Join lines that end in a backslash, and pad with newlines to keep the line numbers."""
    return "\n" * continued[0].count("\n") + continued[0].replace("\\\n", " ")


def _parsed(letters: bytes, kind: type[Any]) -> NDArray[Any]:
    if kind is np.int64 and letters.translate(None, b"0123456789+- \t\n"):
        raise ValueError  # numpy before 2.3 would round it
    row = letters.replace(b"\n", b" ").decode() + " 0"  # numpy warns of an empty row
    return np.loadtxt([row], kind, comments=None, ndmin=1)[:-1]


def _first_unreadable(pieces: list[bytes], kind: type[Any]) -> int:
    """Return the index of the first piece that does not parse, found by bisection."""
    low, high = 0, len(pieces)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parsed(b" ".join(pieces[low:middle]), kind)
            low = middle
        except ValueError:
            high = middle
    return low
