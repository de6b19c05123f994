"""Works out constant expressions: `#if` conditions, array sizes and uniforms' initialisers."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.core.errors import ShaderError
from engine.resources.glsl.tokens import Token, closing, split_at_commas
from engine.resources.glsl.types import NUMERIC_TYPES, NumericType

Lookup = Callable[[Token], Any]  # returns the value of a name


def _multiply(a: Any, b: Any) -> Any:
    return a @ b if min(a.ndim, b.ndim) > 0 and max(a.ndim, b.ndim) == 2 else a * b


def _divide(a: Any, b: Any) -> Any:
    quotient = a / b
    return quotient if "f" in (a.dtype.kind, b.dtype.kind) else np.trunc(quotient).astype(int)


def _smoothstep(low: Any, high: Any, x: Any) -> Any:
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


# From the loosest binding to the tightest.
_LEVELS: list[dict[str, Callable[[Any, Any], Any]]] = [
    {"||": np.logical_or},
    {"^^": np.logical_xor},
    {"&&": np.logical_and},
    {"|": np.bitwise_or},
    {"^": np.bitwise_xor},
    {"&": np.bitwise_and},
    {"==": np.array_equal, "!=": lambda a, b: not np.array_equal(a, b)},
    {"<": np.less, ">": np.greater, "<=": np.less_equal, ">=": np.greater_equal},
    {"<<": np.left_shift, ">>": np.right_shift},
    {"+": np.add, "-": np.subtract},
    {"*": _multiply, "/": _divide, "%": np.fmod},
]
_BINARY = {sign: (rank, it) for rank, level in enumerate(_LEVELS) for sign, it in level.items()}
_UNARY: dict[str, Any] = {"-": np.negative, "+": np.positive, "!": np.logical_not, "~": np.invert}
_NAMED_AS_IN_NUMPY = (
    *("radians", "degrees", "sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "exp2"),
    *("log2", "sqrt", "abs", "sign", "floor", "ceil", "trunc", "round", "mod", "dot", "cross"),
    "transpose",
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _NAMED_AS_IN_NUMPY},
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": lambda y, x=1: np.arctan2(y, x),
    "pow": np.float_power,
    "inversesqrt": lambda x: 1 / np.sqrt(x),
    "fract": lambda x: x % 1,
    "min": np.minimum,
    "max": np.maximum,
    "clamp": np.clip,
    "mix": lambda a, b, share: a + (b - a) * share,
    "step": lambda edge, x: 1.0 * (x >= edge),
    "smoothstep": _smoothstep,
    "length": np.linalg.norm,
    "distance": lambda a, b: np.linalg.norm(a - b),
    "normalize": lambda x: x / np.linalg.norm(x),
    "inverse": np.linalg.inv,
}
_SWIZZLES = {
    letter: at for letters in ("xyzw", "rgba", "stpq") for at, letter in enumerate(letters)
}


def evaluate(tokens: Sequence[Token], lookup: Lookup, after: Token) -> Any:
    """Return an expression's value as a numpy array. An error has the place of `after`."""
    try:
        with np.errstate(all="raise", under="ignore"):
            return _Parser(tokens, lookup).whole()
    except ShaderError:
        raise
    except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError):
        written = " ".join(token.text for token in tokens)[:200]
        raise after.error(f"`{written}` cannot be worked out as a constant") from None


class _Parser:
    def __init__(self, tokens: Sequence[Token], lookup: Lookup) -> None:
        self._tokens, self._lookup, self._at = tokens, lookup, 0

    def whole(self) -> Any:
        value = self._conditional()
        if self._next():
            raise ValueError
        return value

    def _next(self) -> str:
        return self._tokens[self._at].text if self._at < len(self._tokens) else ""

    def _take(self) -> Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _bracketed(self) -> list[Any]:
        start, self._at = self._at, closing(self._tokens, self._at) + 1
        runs = split_at_commas(self._tokens[start + 1 : self._at - 1])
        return [_Parser(run, self._lookup).whole() for run in runs]

    def _conditional(self) -> Any:
        value = self._binary(0)
        if self._next() != "?":
            return value
        _, chosen, _, other = self._take(), self._conditional(), self._take(), self._conditional()
        return chosen if value else other

    def _binary(self, least: int) -> Any:
        value = self._operand()
        while self._next() in _BINARY and _BINARY[self._next()][0] >= least:
            rank, operation = _BINARY[self._take().text]
            value = np.asarray(operation(value, self._binary(rank + 1)))
        return value

    def _operand(self) -> Any:
        if self._next() in _UNARY:
            return np.asarray(_UNARY[self._take().text](self._operand()))
        value = np.asarray(self._primary())
        while self._next() in (".", "["):
            if self._next() == "[":
                value = np.asarray(value[self._bracketed()[0]])
            else:
                _, letters = self._take(), self._take().text
                value = value[[_SWIZZLES[letter] for letter in letters]].squeeze()
        return value

    def _primary(self) -> Any:
        if self._next() == "(":
            return self._bracketed()[0]
        text = (token := self._take()).text
        if text in ("true", "false"):
            return text == "true"
        if text in NUMERIC_TYPES and self._next() == "[":
            self._bracketed()
            return np.stack(self._bracketed())
        if text in NUMERIC_TYPES:
            return _construct(NUMERIC_TYPES[text], self._bracketed())
        if self._next() == "(":
            return _FUNCTIONS[text](*self._bracketed())
        return self._lookup(token) if text.isidentifier() else _number(text)


def _number(text: str) -> float:
    if re.fullmatch(r"0[xX][0-9a-fA-F]+[uU]?|\d+[uU]?", text):
        digits = text.lower().removesuffix("u")
        return int(digits, 16 if "x" in digits else 8 if digits[0] == "0" else 10)
    return float(text.lower().removesuffix("f"))


def _construct(kind: NumericType, parts: list[Any]) -> Any:
    """Return what a constructor such as `vec3(1.0)` or `mat2(a, b, c, d)` makes."""
    is_matrix, first = len(kind.shape) == 2, parts[0]
    if len(parts) == 1 and first.ndim == 0:
        value = first * (np.eye(kind.shape[0], kind.shape[1]) if is_matrix else np.ones(kind.shape))
    elif is_matrix and first.ndim == 2:
        value = np.eye(4)
        value[: first.shape[0], : first.shape[1]] = first
        value = value[: kind.shape[0], : kind.shape[1]]
    else:  # GLSL fills a matrix column by column
        flat = np.concatenate([part.T.ravel() for part in parts])
        used = flat[: math.prod(kind.shape)] if len(parts) == 1 else flat
        value = used.reshape(kind.shape[::-1]).T
    return np.asarray(value).astype(kind.python)
