"""Finds the commonest mistakes in a shader with no compiler, so that the mock reports them too.

These are unknown names, unknown members and missing semicolons. It refuses only what is certainly
wrong, and knows nothing of types or scopes.
"""

import itertools
import re
from collections.abc import Collection, Sequence

from engine.core.errors import closest
from engine.resources.glsl.code import ShaderCode, member_names
from engine.resources.glsl.declarations import QUALIFIERS
from engine.resources.glsl.tokens import Token, closing
from engine.resources.glsl.types import NUMERIC_TYPES

_FUNCTIONS = """
    radians degrees sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh pow exp log exp2
    log2 sqrt inversesqrt abs sign floor trunc round roundEven ceil fract mod modf min max clamp mix
    step smoothstep isnan isinf floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat length
    distance dot cross normalize faceforward reflect refract matrixCompMult outerProduct transpose
    determinant inverse lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual any all
    not dFdx dFdy fwidth noise1 noise2 noise3 noise4 texture textureSize textureLod textureGrad
    textureProj texelFetch
"""
_STATEMENTS = ("return", "else", "do", "case", "discard", "break", "continue")
_HEADS = ("if", "for", "while", "switch")
_BUILT_IN = frozenset(
    (
        *_FUNCTIONS.split(),
        *NUMERIC_TYPES,
        *QUALIFIERS,
        *_STATEMENTS,
        *_HEADS,
        *("void", "struct", "true", "false", "default", "inout", "precision"),
    )
)
_LEFT_TO_THE_DRIVER = re.compile(r"gl_|__|[iu]?sampler\d|samplerCube|texture[A-Z\d]|texelFetch")
_BUILT_IN_MEMBER = re.compile(r"[xyzw]{1,4}|[rgba]{1,4}|[stpq]{1,4}|length|near|far|diff")


def lint(code: ShaderCode, provided: Collection[str]) -> None:
    """Raise ShaderError at the first mistake. `provided` has the engine's names and members."""
    known = {*_BUILT_IN, *provided, *(name for it in code.declarations for name in it.names)}
    members = {
        *provided,
        *(it.tokens[at].text for it in code.declarations for at in member_names(it.tokens)),
    }
    for declaration in code.declarations:
        tokens = declaration.tokens
        _check_names(tokens, known | _possible_locals(tokens), members)
        if declaration.function:
            _check_semicolons(tokens)


def _possible_locals(tokens: Sequence[Token]) -> set[str]:
    """Return every word that stands where a declaration could have its name."""
    names, may_declare = set(), [True]  # for each open bracket: whether a name may follow a comma
    for before, token in itertools.pairwise(tokens):
        if token.text in ("(", "[", "{"):
            may_declare.append(token.text == "{" or before.text == "for")
        elif token.text in (")", "]", "}"):
            may_declare.pop()
        follows_a_type = before.text.isidentifier() and before.text not in _STATEMENTS
        if follows_a_type or before.text in ("]", "}") or (before.text == "," and may_declare[-1]):
            names.add(token.text)
    return names


def _check_names(tokens: Sequence[Token], known: set[str], members: set[str]) -> None:
    for before, token in zip([tokens[-1], *tokens], tokens, strict=False):
        name, is_member = token.text, before.text == "."
        if not name.isidentifier() or name in (among := members if is_member else known):
            continue
        if not (_BUILT_IN_MEMBER.fullmatch if is_member else _LEFT_TO_THE_DRIVER.match)(name):
            guess = closest(name, among)
            cause = f"no struct has a member {name!r}" if is_member else f"{name!r} is undeclared"
            raise token.error(cause + f": did you mean {guess!r}?" * bool(guess))


def _check_semicolons(tokens: Sequence[Token]) -> None:
    heads = {
        closing(tokens, at + 1)
        for at, token in enumerate(tokens)
        if token.text in _HEADS and tokens[at + 1].text == "("
    }
    for at in range(1, len(tokens) - 1):
        earlier, before, token = (it.text for it in tokens[at - 1 : at + 2])
        is_number = re.match(r"\.?\d", before)
        ends_a_value = is_number or earlier == "." or (before == ")" and at not in heads)
        if (token == "}" and before not in (";", "{", "}")) or (
            token.isidentifier() and ends_a_value
        ):
            raise tokens[at].error(f"expected ; after {before!r}")
