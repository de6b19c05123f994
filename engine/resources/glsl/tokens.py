"""Splits GLSL into tokens, each of which remembers its file and line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import ShaderError

_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|\\\n|//(?:\\\n|.)*|/\*(?s:.*?)\*/)
    |(?P<unclosed>/\*)
    |\n|"[^"\n]*"
    |0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|\w+
    |<<=|>>=|\+\+|--|<<|>>|&&|\|\||\^\^|\#\#|[-+*/%&|^<>=!]=|.""",
    re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    """One word, number or operator of a shader."""

    text: str
    file: Path
    line: int
    follows_space: bool = True

    @property
    def place(self) -> str:
        """The file and the line, as editors and terminals link them."""
        return f"{self.file}:{self.line}"

    def error(self, message: str) -> ShaderError:
        """Return an error that starts with this token's file and line."""
        return ShaderError(f"{self.place}: {message}")


def logical_lines(text: str, file: Path) -> Iterator[list[Token]]:
    """Yield the tokens of each line that has any. Comments are dropped, and `\\` joins lines."""
    tokens: list[Token] = []
    line, follows_space = 1, True
    for match in _TOKEN.finditer(re.sub(r"\r\n?", "\n", text) + "\n"):
        token = Token(match[0], file, line, follows_space)
        line += token.text.count("\n")
        follows_space = bool(match["blank"])
        if match["unclosed"]:
            raise token.error("this comment has no */")
        if token.text == "\n" and tokens:
            yield tokens
            tokens = []
        elif token.text != "\n" and not match["blank"]:
            tokens.append(token)


def closing(tokens: Sequence[Token], start: int) -> int:
    """Return the index of the bracket that closes the one at `start`."""
    opened: list[Token] = []
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.text in _CLOSERS:
            opened.append(token)
        elif token.text in _CLOSERS.values():
            if token.text != _CLOSERS[opened[-1].text]:
                if token.text == "}":
                    break
                raise token.error(f"this {token.text} closes nothing")
            opened.pop()
            if not opened:
                return index
    raise opened[-1].error(f"this {opened[-1].text} is never closed")


def split_at_commas(tokens: Sequence[Token]) -> list[list[Token]]:
    """Return the runs between the commas that are outside all brackets. No tokens give no runs."""
    runs: list[list[Token]] = [[]]
    index = 0
    while index < len(tokens):
        end = closing(tokens, index) if tokens[index].text in _CLOSERS else index
        if tokens[index].text == ",":
            runs.append([])
        else:
            runs[-1] += tokens[index : end + 1]
        index = end + 1
    return runs if tokens else []


def arguments(tokens: Sequence[Token], start: int) -> list[list[Token]]:
    """Return the arguments or parameters in the parentheses that open at `start`."""
    inside = tokens[start + 1 : closing(tokens, start)]
    return [] if [token.text for token in inside] == ["void"] else split_at_commas(inside)
