"""The order of right-to-left text: Unicode's bidirectional algorithm, with no explicit embeddings.

Pillow orders only text that is in one font, and a line here may use several.
"""

import itertools
import re
import unicodedata
from operator import itemgetter
from typing import TypeVar

_Item = TypeVar("_Item")

# One letter for each bidirectional class, so that the rules can be regular expressions.
_CLASSES = {
    "L": "L",
    "R": "R",
    "AL": "A",
    "EN": "e",
    "AN": "a",
    "ES": "+",
    "ET": "%",
    "CS": ",",
    "NSM": "m",
    "BN": "m",
}
_NEUTRAL = "n"
_CLOSING_BRACKETS = dict(zip("([{", ")]}", strict=True))


def is_right_to_left(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL", "AN")


def paragraph_level(text: str) -> int:
    """Return 1 if the text's first letter is right-to-left, else 0."""
    letters = (it for it in map(unicodedata.bidirectional, text) if it in ("L", "R", "AL"))
    return int(next(letters, "L") != "L")


def embedding_levels(line: str, base: int) -> list[int]:
    """Return each character's level, in a paragraph of level `base`. Odd ones run right to left."""
    if not (base or any(map(is_right_to_left, set(line)))):
        return [0] * len(line)
    outer = "LR"[base]
    classes = outer + "".join(_CLASSES.get(unicodedata.bidirectional(it), _NEUTRAL) for it in line)
    # Rules W1 to W7: marks, numbers and their separators.
    classes = re.sub(r"([^m])m+", lambda it: it[1] * len(it[0]), classes)
    classes = re.sub(r"A[^LRA]*", lambda it: it[0].replace("e", "a").replace("A", "R"), classes)
    classes = re.sub(r"(?<=a),(?=a)", "a", re.sub(r"(?<=e)[+,](?=e)", "e", classes))
    classes = re.sub(r"[%e]+", lambda it: "e" * len(it[0]) if "e" in it[0] else it[0], classes)
    classes = re.sub(r"[+,%]", _NEUTRAL, classes)
    classes = re.sub(r"L[^LR]*", lambda it: it[0].replace("e", "L"), classes)
    # Rules N0 to N2: a neutral takes the direction on both its sides. Numbers count as R.
    sides = _with_brackets(f" {line}", re.sub("[ea]", "R", classes)) + outer

    def resolve(neutrals: re.Match[str]) -> str:
        before, after = sides[neutrals.start() - 1], sides[neutrals.end()]
        return (before if before == after else outer) * len(neutrals[0])

    directions = re.sub(f"{_NEUTRAL}+", resolve, sides)
    return [
        2 if kind in "ea" else 1 if direction == "R" else 2 * base
        for kind, direction in zip(classes[1:], directions[1:-1], strict=True)
    ]


def visual_order(items: list[tuple[int, _Item]]) -> list[_Item]:
    """Return items from left to right, given each with its level in the order of reading."""
    for level in (2, 1):
        groups = itertools.groupby([(item[0] >= level, item) for item in items], itemgetter(0))
        items = [it for is_deep, group in groups for _, it in list(group)[:: -1 if is_deep else 1]]
    return [item for _, item in items]


def _with_brackets(line: str, sides: str) -> str:
    """Give both brackets of each pair one direction. `sides` starts with the paragraph's."""
    pairs, opened, awaited = [], [], ""
    for index, character in enumerate(line):
        if character in _CLOSING_BRACKETS:
            opened.append(index)
            awaited += _CLOSING_BRACKETS[character]
        elif (depth := awaited.rfind(character)) >= 0:
            pairs.append((opened[depth], index))
            opened, awaited = opened[:depth], awaited[:depth]
    outer = sides[0]
    for start, end in sorted(pairs):
        if inside := sides[start:end].strip(_NEUTRAL):
            side = outer if outer in inside else sides[:start].rstrip(_NEUTRAL)[-1]
            sides = f"{sides[:start]}{side}{sides[start + 1 : end]}{side}{sides[end + 1 :]}"
    return sides
