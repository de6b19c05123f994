"""Finds a shader's uniforms and their defaults, and checks values against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core import limits
from engine.resources.glsl.constants import evaluate
from engine.resources.glsl.declarations import Declaration, Variable
from engine.resources.glsl.tokens import Token
from engine.resources.glsl.types import NUMERIC_TYPES

Numbers = Any  # a bool, an int or a float, or nested tuples of them. A matrix is a tuple of rows

_LARGEST_FLOAT = float(np.finfo(np.float32).max)
_RANGES = {
    "float": (-_LARGEST_FLOAT, _LARGEST_FLOAT),
    "int": (-(2**31), 2**31 - 1),
    "uint": (0, 2**32 - 1),
    "bool": (0, 1),
}
_NOUNS = {"float": "finite number", "int": "whole number", "uint": "whole number", "bool": "bool"}


@dataclass(frozen=True)
class Uniform:
    """One uniform of a shader."""

    declared: Token  # its name, where it is declared
    kind: str  # its GLSL type, or the type of its elements
    length: int | None = None  # None unless it is an array
    default: Numbers = None  # its initialiser's value, or else zero. None for a sampler

    @property
    def name(self) -> str:
        return self.declared.text

    @property
    def is_sampler(self) -> bool:
        return self.kind not in NUMERIC_TYPES

    @property
    def brackets(self) -> str:
        return "" if self.length is None else f"[{self.length}]"

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its numbers, as numpy would hold them."""
        return (*([] if self.length is None else [self.length]), *NUMERIC_TYPES[self.kind].shape)

    @property
    def rule(self) -> str:
        """The words that complete "its value must be"."""
        if self.is_sampler:
            return "a map, such as the path of an image, a Pillow image, an array or a TextureMap"
        element, shape = NUMERIC_TYPES[self.kind].element, self.shape
        least = ", 0 or more" if element == "uint" else ""
        if len(shape) > 1:
            return f"{_NOUNS[element]}s in the shape {shape}{least}"
        return f"{shape[0]} {_NOUNS[element]}s{least}" if shape else f"a {_NOUNS[element]}{least}"

    def converted(self, value: object) -> Numbers:
        """Return numbers in this uniform's type. Raises ValueError if they break its `rule`."""
        array = np.asarray(value)
        if self.is_sampler or array.dtype.kind not in "biuf" or array.shape != self.shape:
            raise ValueError
        kind = NUMERIC_TYPES[self.kind]
        (low, high), floats = _RANGES[kind.element], array.astype(float)
        if not ((low <= floats) & (floats <= high)).all():
            raise ValueError
        if kind.element != "float" and (floats % 1).any():
            raise ValueError
        return as_tuples(array.astype(kind.python).tolist())


def as_tuples(value: Any) -> Numbers:
    """Return nested lists as nested tuples."""
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value


def uniforms_in(declarations: Sequence[Declaration]) -> dict[str, Uniform]:
    """Return the uniforms by name, in the order of their declarations."""
    constants = {
        variable.name.text: variable
        for declaration in declarations
        if "const" in declaration.qualifiers
        for variable in declaration.variables
    }
    values: dict[str, Any] = {}

    def value_of(variable: Variable) -> Any:
        value = evaluate(variable.initialiser, constant, variable.name)
        kind = NUMERIC_TYPES.get(variable.kind)
        return value.astype(float) if kind and kind.element == "float" else value

    def constant(name: Token) -> Any:
        if name.text not in constants:
            raise name.error(f"{name.text} is not a constant")
        if name.text not in values:
            values[name.text] = value_of(constants[name.text])
        return values[name.text]

    found: dict[str, Uniform] = {}
    for declaration in declarations:
        for variable in declaration.variables if "uniform" in declaration.qualifiers else ():
            name = variable.name
            if earlier := found.get(name.text):
                raise name.error(f"{name.text} is already declared at {earlier.declared.place}")
            default: Any = value_of(variable) if variable.initialiser else None
            length = None
            if variable.size:
                length = evaluate(variable.size, constant, name).tolist()
            elif variable.size is not None:
                length = len(default) if np.ndim(default) else 0
            found[name.text] = _uniform(variable, length, default)
    return found


def _uniform(variable: Variable, length: int | None, default: Any) -> Uniform:
    name, kind = variable.name, variable.kind
    if length is not None and not (type(length) is int and length > 0):
        raise name.error(f"the length of {name.text} must be a whole number above 0")
    if "sampler" in kind and length is None and default is None:
        return Uniform(name, kind)
    if kind not in NUMERIC_TYPES:
        raise name.error(
            f"the uniform {name.text} must be a number, a bool, a vector, a matrix, an array of "
            f"those, or one sampler with no initialiser, not {kind}{'[]' * (length is not None)}"
        )
    limits.UNIFORM_LENGTH.check(length or 1, f"{name.place}: {name.text}")
    uniform = Uniform(name, kind, length)
    try:
        default = uniform.converted(np.zeros(uniform.shape) if default is None else default)
    except ValueError:
        raise name.error(f"the initialiser of {name.text} must be {uniform.rule}") from None
    return Uniform(name, kind, length, default)
