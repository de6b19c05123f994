"""Splits an OBJ or MTL file into statements, grouped by keyword, and parses their numbers."""

import collections
import contextlib
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.loaders.text_numbers import NotANumberError, comma_advice, parse_numbers
from engine.maths.arrays import Floats, Ints

_LINES_AT_ONCE = 4096  # few enough for their arrays to stay in the CPU's cache
# Matches consecutive lines with one keyword. Most files are a few long runs, which split quickly.
_RUN = re.compile(r"^[^\S\n]*([^\s#]\S*)(.*(?:\n\1[ \t].*){0,4096})", re.MULTILINE)
# Matches vertex lines whose two or three keywords take turns, as MeshLab writes them.
_ALTERNATING = re.compile(
    r"(v[nt]?) .*\n(?!\1 )(v[nt]?) .*\n(?:(?!\1 |\2 )(v[nt]?) .*\n)?"
    r"(?:\1 .*\n\2 .*\n(?(3)\3 .*\n)){2,4096}"
)
_NAN = re.compile(r"(?im)^[^#\n]*(?:nan|1\.#(?:IND|QNAN)).*")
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
        advice = comma_advice(self.text)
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
    """All the statements with one keyword, in runs of evenly spaced lines."""

    runs: list[str] = field(default_factory=list)  # each one's lines, without their keywords
    spans: list[range] = field(default_factory=list)  # each one's line numbers

    @cached_property
    def lines(self) -> Ints:
        """The line number of each statement."""
        starts, stops, steps = (
            np.array([getattr(span, name) for span in self.spans], np.int32)
            for name in ("start", "stop", "step")
        )
        lengths = -((starts - stops) // steps)
        firsts = lengths.cumsum(dtype=np.int32) - lengths
        along = np.arange(lengths.sum(), dtype=np.int32) - firsts.repeat(lengths)
        return np.asarray(starts.repeat(lengths) + steps.repeat(lengths) * along)

    def add(self, keyword: str, text: str, line: int, step: int = 1) -> None:
        """Add a run. Each line of `text` after the first still starts with the keyword."""
        self.runs.append(text.replace(f"\n{keyword}", "\n"))
        self.spans.append(range(line, line + step * text.count("\n") + 1, step))

    @property
    def texts(self) -> list[str]:
        """The text of each statement, after its keyword."""
        return [text for run in self.runs for text in run.split("\n")]

    def batches(self) -> "Iterator[Statements]":
        """Yield the statements a few thousand at a time. There is always at least one batch."""
        numbers = np.cumsum(list(map(len, self.spans))) // _LINES_AT_ONCE
        bounds = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(self.runs)]
        for own in map(slice, bounds, bounds[1:]):
            yield Statements(self.runs[own], self.spans[own])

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
        runs = [_NAN.sub("0 0 0", run) if "n" in run or "N" in run else run for run in self.runs]
        return Statements(runs, self.spans)

    def words(self) -> Words:
        """Split the statements into words, without their comments."""
        text = "\n".join(["", *self.runs])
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
        rows, counts = zip(*(batch.rows(least, width) for batch in self.batches()), strict=True)
        return np.concatenate(rows), np.concatenate(counts)

    def rows(self, least: int, width: int) -> tuple[Floats, Ints]:
        """Return what `numbers` does, for one batch."""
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
            return parse_numbers(letters, kind)
        except NotANumberError as error:
            line, word = self.lines[letters.count(b"\n", 0, error.offset) - 1], error.word
            raise ValueError(
                f"line {line}: {word[:40]!r} is not {what}{comma_advice(word)}"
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
    line, reached, reported, end = 1, 0, 0, 0
    while run := _RUN.search(text, end):
        line += text.count("\n", reached, run.start())
        reached, end = run.span()
        if turns := _ALTERNATING.match(text, reached):
            keywords, rows = list(filter(None, turns.groups())), turns[0].split("\n")[:-1]
            for turn, keyword in enumerate(keywords):
                own = "\n".join(rows[turn :: len(keywords)]).removeprefix(keyword)
                found[keyword].add(keyword, own, line + turn, len(keywords))
            end = turns.end()
        else:
            found[run[1].lower()].add(run[1], run[2], line)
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


def _on_its_last_line(continued: re.Match[str]) -> str:
    """Join lines that end in a backslash, and pad with newlines to keep the line numbers."""
    return "\n" * continued[0].count("\n") + continued[0].replace("\\\n", " ")
