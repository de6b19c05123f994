"""Splits a shader into its top-level declarations: functions, structs and variables."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from engine.resources.glsl.tokens import Token, arguments, closing, split_at_commas

PRECISIONS = ("lowp", "mediump", "highp")
QUALIFIERS = (
    *("const", "uniform", "varying", "attribute", "in", "out", "layout", "invariant"),
    *("flat", "smooth", "noperspective", "centroid", *PRECISIONS),
)
_ALLOWED = re.compile(r"[!%&(-?A-\[\]^_a-~]+")  # GLSL's character set, less the preprocessor's


@dataclass(frozen=True)
class Variable:
    """One of the variables that a declaration lists."""

    name: Token
    kind: str  # its type, or the type of its elements
    size: list[Token] | None  # what is in its square brackets, if it is an array
    initialiser: list[Token]


@dataclass(frozen=True, eq=False)
class Declaration:
    """A function or its prototype, or else a struct, some variables, or both."""

    tokens: list[Token]
    qualifiers: tuple[str, ...] = ()
    function: Token | None = None
    returns: str = ""
    parameters: list[list[Token]] = field(default_factory=list)
    struct: str | None = None
    variables: list[Variable] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        """The names that it declares."""
        others = self.struct, self.function and self.function.text
        return {it.name.text for it in self.variables} | set(filter(None, others))

    @cached_property
    def mentions(self) -> set[str]:
        """Its words, other than those after a dot."""
        pairs = itertools.pairwise(self.tokens)
        return {self.tokens[0].text} | {it.text for before, it in pairs if before.text != "."}

    @property
    def signature(self) -> str:
        """A function's types with no names, such as "void material(inout Surface)"."""
        assert self.function is not None
        unspoken = ("const", "in", *PRECISIONS)
        words = ([it.text for it in run if it.text not in unspoken] for run in self.parameters)
        kinds = ", ".join(" ".join(run[:-1] or run) for run in words)
        return f"{self.returns} {self.function.text}({kinds})"


def declarations_in(tokens: list[Token]) -> Iterator[Declaration]:
    """Yield each declaration. Raises ShaderError where it is plain that the text is no GLSL."""
    for token in tokens:
        if not _ALLOWED.fullmatch(token.text):
            raise token.error(f"GLSL allows {token.text[:40]!r} only in a comment")
    start = index = 0
    while index < len(tokens):
        text = tokens[index].text
        if text in (")", "]", "}"):
            raise tokens[index].error(f"this {text} closes nothing")
        is_body = text == "{" and index > start and tokens[index - 1].text == ")"
        index = 1 + (closing(tokens, index) if text in ("(", "[", "{") else index)
        if is_body or text == ";":
            if index - start > 1:
                yield _declaration(tokens[start:index])
            start = index
    if start < len(tokens):
        _declaration([*tokens[start:], tokens[-1]._replace(text=";")])  # it may find the cause
        raise tokens[-1].error(f"expected ; after {tokens[-1].text!r}")


def _declaration(tokens: list[Token]) -> Declaration:
    if tokens[0].text == "precision" or (tokens[0].text, len(tokens)) == ("invariant", 3):
        return Declaration(tokens)
    at, qualifiers, struct = 0, [], None
    while tokens[at].text in QUALIFIERS:
        qualifiers.append(tokens[at].text)
        at = 1 + (closing(tokens, at + 1) if tokens[at + 1].text == "(" else at)
    kind = _name(tokens, at).text
    if kind == "struct":
        at += 1
        kind = struct = _name(tokens, at).text
        if tokens[at + 1].text != "{":
            raise tokens[at].error(f"expected {{ after {kind!r}")
        at = closing(tokens, at + 1)
    elif tokens[at + 1].text == "{":
        raise tokens[at].error("a block is not allowed: declare each variable by itself")
    size, at = _brackets(tokens, at + 1)
    if struct and tokens[at].text == ";":
        return Declaration(tokens, struct=struct)
    name = _name(tokens, at)
    if tokens[at + 1].text == "(":
        if tokens[(end := closing(tokens, at + 1)) + 1].text not in ("{", ";"):
            raise tokens[end].error("expected { or ; after the parameters")
        return Declaration(tokens, (), name, kind, arguments(tokens, at + 1))
    runs = split_at_commas(tokens[at:-1]) if tokens[-1].text == ";" else [tokens[at:]]
    variables = [_variable([*run, tokens[-1]], kind, size) for run in runs]
    return Declaration(tokens, tuple(qualifiers), struct=struct, variables=variables)


def _variable(tokens: list[Token], kind: str, size: list[Token] | None) -> Variable:
    """Read a name, its brackets and its initialiser. The last token is the declaration's last."""
    name = _name(tokens, 0)
    own_size, at = _brackets(tokens, 1)
    if tokens[at].text not in ("=", ";"):
        raise tokens[at - 1].error(f"expected ; after {tokens[at - 1].text!r}")
    initialiser = tokens[at + 1 : -1]
    if tokens[at].text == "=" and not initialiser:
        raise tokens[at].error("expected a value after =")
    for before, after in itertools.pairwise(initialiser):
        if re.search(r"[\w)]$|\d\.$", before.text) and after.text.isidentifier():
            raise before.error(f"expected ; after {before.text!r}")
    return Variable(name, kind, size if own_size is None else own_size, initialiser)


def _name(tokens: list[Token], at: int) -> Token:
    if not tokens[at].text.isidentifier():
        raise tokens[at].error(f"expected a name, not {tokens[at].text!r}")
    return tokens[at]


def _brackets(tokens: list[Token], at: int) -> tuple[list[Token] | None, int]:
    """Return what is in the square brackets at `at`, if there are any, and the next index."""
    if tokens[at].text != "[":
        return None, at
    end = closing(tokens, at)
    return tokens[at + 1 : end], end + 1
