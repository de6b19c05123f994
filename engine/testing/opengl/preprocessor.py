"""Runs GLSL's preprocessor on the text that a driver would be given.

`resources.glsl` has one that splits a game's file into tokens. That is too slow for the engine's
whole shaders, of which a test suite links thousands, so this one works on runs of lines.
The two share the code for branches and conditions.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from engine.core.errors import ShaderError
from engine.resources.glsl import constants
from engine.resources.glsl.branches import BRANCHING, Branches
from engine.resources.glsl.tokens import Token, logical_lines

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"\n[ \t]*#[ \t]*(\w*)([^\n]*)")
_DEEPEST_MACRO = 32


class CompileError(Exception):
    """A shader has a mistake at `line`, which counts from 1 in the whole of its text."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line

    def log(self, source: str) -> str:
        """Return the message as a compiler would, at the place that #line directives give."""
        file, line = "0", 1
        for text in source.split("\n")[: self.line - 1]:
            line += 1
            if moved := re.match(r"\s*#\s*line\s+(\d+)\s*(\d*)", text):
                line, file = int(moved[1]), moved[2] or file
        return f"{file}:{line}(0): error: {self}"


class _Macro(NamedTuple):
    parameters: list[str] | None
    text: str


def preprocess(source: str) -> tuple[int, str]:
    """Return a shader's version, and its code without comments or directives, line for line."""
    text = "\n" + _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), source)
    if not (version := re.match(r"\s*#\s*version\s+(\d+)[ \t]*(core)?\s*?(\n|$)", text)):
        raise CompileError("a shader must start with a core #version, such as #version 330 core")
    macros = {"__VERSION__": _Macro(None, version[1]), "GL_core_profile": _Macro(None, "1")}
    parts = _DIRECTIVE.split(text)
    code, line = [parts[0]], parts[0].count("\n")
    branches = Branches[int]()
    for directive, rest, lines in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        line += 1
        try:
            if directive in BRANCHING:
                if not branches.follow(directive, line, partial(_holds, directive, rest, macros)):
                    raise ValueError(f"this #{directive} has no #if")
            elif branches.is_on:
                _obey(directive, rest.strip(), macros)
            kept = _expand(lines, macros) if branches.is_on else "\n" * lines.count("\n")
            code.append(f"\n{kept}")
        except ValueError as error:
            raise CompileError(str(error), line) from None
        line += lines.count("\n")
    if branches.unclosed:
        raise CompileError("an #if has no #endif", branches.unclosed)
    return int(version[1]), "".join(code)[1:]


def evaluate(expression: str, value_of: Callable[[str], Any]) -> Any:
    """Return the value of a constant expression as an array. Raises ValueError for any other."""
    tokens = [token for line in logical_lines(expression, Path()) for token in line]
    try:
        return constants.evaluate(tokens, lambda name: value_of(name.text), Token("", Path(), 1))
    except ShaderError:
        raise ValueError(f"`{expression.strip()}` is not a constant") from None


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    items, depth, start = [], 0, 0
    for mark in re.finditer(r"[][(),]", text):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == "," and not depth:
            items.append(text[start : mark.start()])
            start = mark.end()
    return [*items, text[start:]]


def _obey(directive: str, rest: str, macros: dict[str, _Macro]) -> None:
    if directive == "define" and (macro := re.match(r"(\w+)(?:\(([^)]*)\))?(.*)", rest)):
        parameters = None if macro[2] is None else re.findall(r"\w+", macro[2])
        macros[macro[1]] = _Macro(parameters, macro[3].strip())
    elif directive == "undef":
        macros.pop(rest, None)
    elif directive not in ("", "version", "line", "pragma", "extension"):
        raise ValueError(f"#{directive} {rest}")


def _holds(directive: str, rest: str, macros: Mapping[str, _Macro]) -> bool:
    def is_defined(test: re.Match[str]) -> str:
        return str(int((test[1] or test[2]) in macros))

    condition = {"ifdef": "defined ", "ifndef": "!defined "}.get(directive, "") + rest
    condition = re.sub(r"\bdefined(?:\s*\(\s*(\w+)\s*\)|\s+(\w+))", is_defined, condition)
    return bool(evaluate(_expand(condition, macros), lambda name: 0))


def _expand(text: str, macros: Mapping[str, _Macro], inside: tuple[str, ...] = ()) -> str:
    """Replace the macros in a text, apart from those that it is `inside` the expansion of."""
    names = [name for name in macros if name in text and name not in inside]
    if not names:
        return text
    if len(inside) > _DEEPEST_MACRO:
        raise ValueError(f"the macro {inside[0]} is nested too deeply")
    pieces, done = [], 0
    for use in re.finditer(rf"\b({'|'.join(names)})\b", text):
        (parameters, body), end = macros[use[0]], use.end()
        if use.start() < done:
            continue
        if parameters is not None:
            if not (end := _end_of_call(text, end)):
                continue
            arguments = split_list(text[use.end() : end].strip()[1:-1].replace("\n", " "))
            expanded = (_expand(argument.strip(), macros, inside) for argument in arguments)
            body = _substituted(body, dict(zip(parameters, expanded, strict=False)))
        body = _expand(re.sub(r"\s*##\s*", "", body), macros, (*inside, use[0]))
        pieces += [text[done : use.start()], body, "\n" * text.count("\n", use.end(), end)]
        done = end
    return "".join(pieces) + text[done:]


def _substituted(body: str, arguments: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: arguments.get(word[0], word[0]), body)


def _end_of_call(text: str, start: int) -> int:
    """Return where the brackets that open at `start` close, or 0 if none open there."""
    depth = 0
    if text[start:].lstrip().startswith("("):
        for mark in re.compile(r"[()]").finditer(text, start):
            depth += 1 if mark[0] == "(" else -1
            if not depth:
                return mark.end()
    return 0
