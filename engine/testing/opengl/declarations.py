"""Finds the uniforms, inputs and outputs that a shader declares. It reads no function's body."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from engine.testing.opengl.glsl_types import TYPES, Type
from engine.testing.opengl.preprocessor import CompileError, evaluate, preprocess, split_list

_QUALIFIERS = re.compile(
    r"(?:\s*(?:layout\s*\([^)]*\)|(?:const|uniform|in|out|flat|smooth|noperspective|centroid"
    r"|invariant|highp|mediump|lowp)\b))*"
)
_NAME = r"\s*(\w*)\s*(\[[^]]*\])?"  # of a type or a variable, with its length if it is an array
_TYPED = re.compile(_NAME + r"\s*(?:\{(.*)\})?(.*)", re.DOTALL)
_DECLARATOR = re.compile(_NAME + r"\s*(?:=(.*))?", re.DOTALL)
_MARKS, _BRACES = re.compile(r"[{};]"), re.compile(r"[{}]")


class Variable(NamedTuple):
    """Describes one declared variable, or one member of a struct or a block."""

    name: str
    type: "Type | tuple[Variable, ...]"  # a struct's or a block's is its members
    length: int  # 0 unless it is an array
    layout: str = ""
    value: Any = None  # what its initialiser gives, as an array

    @property
    def location(self) -> int | None:
        found = re.search(r"location\s*=\s*(\d+)", self.layout)
        return int(found[1]) if found else None


@dataclass
class Declarations:
    """Holds what a shader declares. A block's Variable is named for its instance, if it has one."""

    version: int
    code: str
    uniforms: list[Variable] = field(default_factory=list)
    blocks: dict[str, Variable] = field(default_factory=dict)
    inputs: dict[str, Variable] = field(default_factory=dict)
    outputs: dict[str, Variable] = field(default_factory=dict)
    has_main: bool = False


@functools.lru_cache(maxsize=256)
def scan(source: str) -> Declarations:
    """Return what a shader declares. Raises CompileError for a mistake that it can see."""
    scanner = _Scanner(Declarations(*preprocess(source)))
    code = scanner.found.code
    for start, statement in _statements(code):
        try:
            scanner.read(statement)
        except ValueError as error:
            start += len(statement) - len(statement.lstrip())
            raise CompileError(str(error), _line_at(code, start)) from None
    return scanner.found


class _Scanner:
    def __init__(self, found: Declarations) -> None:
        self.found = found
        self._structs: dict[str, tuple[Variable, ...]] = {}
        self._constants: dict[str, str] = {}

    def read(self, statement: str) -> None:
        """Take note of one statement that is outside all functions."""
        found = self.found
        if statement.endswith("{"):
            found.has_main |= bool(re.match(r"\s*void\s+main\s*\(", statement))
            return
        qualifiers, rest = _split_qualifiers(statement)
        words = re.findall(r"\w+", qualifiers)
        if "const" in words and "{" not in rest:
            for declarator in split_list(rest):
                name, _, value = declarator.partition("=")
                self._constants["".join(name.split()[-1:])] = value
            return
        is_struct = bool(re.match(r"\s*struct\b", rest))
        if not (rest.strip() and (is_struct or {"uniform", "in", "out"} & {*words})):
            return
        type_name, variables = self._variables(qualifiers, rest)
        is_block = "{" in rest and not is_struct
        if "uniform" in words and is_block:
            found.blocks[type_name] = variables[0]
        elif "uniform" in words:
            for variable in variables:
                if any(variable.name == other.name for other in found.uniforms):
                    raise ValueError(f"`{variable.name}` is declared twice")
                found.uniforms.append(variable)
        elif {"in", "out"} & {*words}:
            named = {type_name if is_block else it.name: it for it in variables}
            (found.inputs if "in" in words else found.outputs).update(named)

    def _variables(self, qualifiers: str, text: str) -> tuple[str, list[Variable]]:
        """Return the name of a declaration's type, and its variables."""
        text, is_struct = re.subn(r"^\s*struct\b", "", text)
        typed = _TYPED.fullmatch(text)
        assert typed is not None
        type_name, type_length, body, declarators = typed.groups()
        kind: Type | tuple[Variable, ...] | None
        if body is None:
            kind = TYPES.get(type_name) or self._structs.get(type_name)
        else:
            members = (_split_qualifiers(line) for line in body.split(";") if line.strip())
            kind = tuple(it for member in members for it in self._variables(*member)[1])
            if is_struct:
                self._structs[type_name] = kind
        if not kind:
            raise ValueError(f"`{type_name}` is not a type")
        variables = []
        for declarator in split_list(declarators):
            parts = _DECLARATOR.fullmatch(declarator)
            if not parts or not (parts[1] or body):
                raise ValueError(f"syntax error at `{' '.join(declarator.split())}`")
            value = self._initial_value(parts[3])
            length = self._length(parts[2] or type_length, value)
            variables.append(Variable(parts[1], kind, length, qualifiers, value))
        return type_name, variables

    def _initial_value(self, initialiser: str | None) -> Any:
        with contextlib.suppress(ValueError):  # it may be valid, such as a struct's constructor
            return initialiser and evaluate(initialiser, self._constant)
        return None

    def _length(self, brackets: str | None, value: Any) -> int:
        if not brackets:
            return 0
        if not brackets[1:-1].strip() and np.ndim(value):
            return len(value)
        length = evaluate(brackets[1:-1], self._constant)
        if length.ndim or length.dtype.kind != "i" or length < 1:
            raise ValueError(f"an array's length cannot be {brackets}")
        return int(length)

    def _constant(self, name: str) -> Any:
        return evaluate(self._constants[name], self._constant)


def _split_qualifiers(statement: str) -> tuple[str, str]:
    qualifiers = _QUALIFIERS.match(statement)
    assert qualifiers is not None
    return qualifiers[0], statement[qualifiers.end() :]


def _statements(code: str) -> Iterator[tuple[int, str]]:
    """Yield the outermost statements and where they start. A function's ends at its "{"."""
    start = position = 0
    while mark := _MARKS.search(code, position):
        position = mark.end()
        if mark[0] == "}":
            raise CompileError("syntax error: this } closes nothing", _line_at(code, position))
        head = code[start : mark.start()]
        if mark[0] == "{":
            position = _end_of_braces(code, mark.start())
            if not head.rstrip().endswith(")"):
                continue
            head += "{"
        yield start, head
        start = position
    if code[start:].strip():
        raise CompileError("syntax error at the end", _line_at(code, len(code.rstrip())))


def _end_of_braces(code: str, start: int) -> int:
    depth = 0
    for brace in _BRACES.finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    raise CompileError("syntax error: this { is never closed", _line_at(code, start))


def _line_at(code: str, position: int) -> int:
    return code.count("\n", 0, position) + 1
