"""The lines of an OBJ or MTL file, sorted by their first word."""

import collections
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import limits
from engine.arrays import Floats, Ints

_LINES_AT_ONCE = 50_000


@dataclass
class Statements:
    """All those with one keyword. Their line numbers say what was in force where."""

    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def in_force(self, lines: Ints) -> tuple[list[str], Ints]:
        """The distinct texts, and which one holds at each line. Before the first, "" does."""
        numbers = {"": 0}
        chosen = [0, *(numbers.setdefault(text.strip(), len(numbers)) for text in self.texts)]
        return list(numbers), np.take(chosen, np.searchsorted(self.lines, lines))

    def words(self) -> tuple[list[str], Ints]:
        """All their words up to any comment, and how many each has."""
        texts = [text.partition("#")[0] for text in self.texts]
        counts = np.fromiter((len(text.split()) for text in texts), np.intp, len(texts))
        return " ".join(texts).split(), counts

    def numbers(self, least: int, width: int) -> tuple[Floats, Ints]:
        """A row for each, cut or filled with zeros to `width`; and how many each had."""
        words, counts = self.words()
        self.require(counts >= least, f"it needs {least} numbers")
        values = self.parsed(words, counts, np.float64, "a number")
        self.require(np.abs(values) < 1e30, "its numbers must be finite", counts)
        places = (counts.cumsum() - counts)[:, None] + np.arange(width)
        rows = np.append(values, 0).take(places, mode="clip")
        return rows * (np.arange(width) < counts[:, None]), counts

    def parsed(self, words: list[str], counts: Ints, kind: type[Any], what: str) -> NDArray[Any]:
        try:
            return np.array(words, kind)
        except (ValueError, OverflowError):
            index = next(i for i, word in enumerate(words) if not _reads_as(word, kind))
            line = self.lines[counts.cumsum().searchsorted(index, side="right")]
            raise ValueError(f"line {line}: {words[index][:40]!r} is not {what}") from None

    def require(self, sound: NDArray[np.bool_], fault: str, counts: Ints | None = None) -> None:
        """`sound` has an entry for each statement, or `counts` of them."""
        if not sound.all():
            index = int(sound.argmin())
            if counts is not None:
                index = int(counts.cumsum().searchsorted(index, side="right"))
            raise ValueError(f"line {self.lines[index]}: {fault}")


def read_statements(path: Path, report: Callable[[float], object]) -> dict[str, Statements]:
    """Any keyword may be asked for. Bytes that are not UTF-8 are kept: they may name files."""
    limits.TEXT_FILE.check(path.stat().st_size)
    lines = path.read_text("utf-8-sig", "surrogateescape").split("\n")
    found: dict[str, Statements] = collections.defaultdict(Statements)
    begun: list[str] = []  # the lines that this one continues
    for number, line in enumerate(lines, 1):
        if not number % _LINES_AT_ONCE:
            report(number / len(lines))
        if line[-1:] == "\\" and "#" not in line:
            begun.append(line[:-1])
            continue
        if begun:
            line, begun = " ".join([*begun, line]), []
        words = line.split(None, 1)
        if words and words[0][0] != "#":
            statements = found[words[0].lower()]
            statements.lines.append(number)
            statements.texts.append(words[1] if len(words) > 1 else "")
    return found


def _reads_as(word: str, kind: type[Any]) -> bool:
    try:
        np.array([word], kind)
    except (ValueError, OverflowError):
        return False
    return True
