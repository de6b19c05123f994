"""Defines `ShaderCode`, a game's shader as it was read, and writes it out for the driver.

Each name that the shader declares gets the prefix `user_`, and each that the engine declares for it
gets `engine_`. So a game's names cannot clash with the engine's private ones.
"""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from engine.resources.glsl.declarations import PRECISIONS, Declaration, declarations_in
from engine.resources.glsl.preprocessor import Preprocessor
from engine.resources.glsl.tokens import Token, arguments, closing
from engine.resources.glsl.uniforms import uniforms_in

_OWN, _PROVIDED = "user_", "engine_"
_PREFIXES = re.compile(rf"\b(?:{_OWN}0?|{_PROVIDED})(?=\w)")


class Line(NamedTuple):
    """One line of GLSL for the driver, and where it came from."""

    text: str
    file: str
    number: int


def glsl_name(name: str) -> str:
    """Return what the driver knows a shader's own function or uniform as."""
    return _OWN + "0" * name.startswith("_") + name  # GLSL reserves names with two underscores


def as_written(text: str) -> str:
    """Return a compiler's message, or a uniform's name, with the names as the shader has them."""
    return _PREFIXES.sub("", text)


class ShaderCode:
    """A shader and its includes, as they were at one moment. It never changes.

    `uniforms` has those that take params. A shader may declare `uniform float time;`, but that is
    the engine's. `engine_includes` and `skipped_words` are the `Preprocessor`'s.
    """

    def __init__(self, file: Path, game: Path | None = None, defined: Collection[str] = ()) -> None:
        source = Preprocessor(file, game, defined)
        self.engine_includes, self.skipped_words = source.engine_includes, source.skipped_words
        self.file, self.versions = file, source.versions
        self.declarations = list(declarations_in(source.tokens))
        self.uniforms = uniforms_in(self.declarations)
        self._by_name: dict[str, list[Declaration]] = {}
        for declaration in self.declarations:
            for name in declaration.names:
                self._by_name.setdefault(name, []).append(declaration)
        if time := self.uniforms.pop("time", None):
            if (time.kind, time.length) != ("float", None):
                raise time.declared.error("time is a float that the engine sets: rename this one")
            del self._by_name["time"]

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word in it, other than those after a dot."""
        return frozenset(word for it in self.declarations for word in it.mentions)

    def refuse_engine_includes(self) -> None:
        """Raise ShaderError if it includes a file of the engine's."""
        if self.engine_includes:
            raise self.engine_includes[0].error(
                "only a pass's shader with a `main` of its own can include the engine's files"
            )

    def defines(self, signature: str) -> bool:
        """Return whether it has a function such as "vec3 effect(vec2)".

        Raises ShaderError if it has one of that name, but only with other types.
        """
        name = signature.partition("(")[0].split()[-1]
        functions = [it for it in self._by_name.get(name, ()) if it.function]
        bodies = [it for it in functions if it.tokens[-1].text == "}"]
        if bodies and all(it.signature != signature for it in bodies):
            raise bodies[0].tokens[0].error(f"write {signature}, not {bodies[0].signature}")
        for struct in self.declarations if bodies else ():
            if struct.struct in re.findall(r"\w+", signature):
                message = f"the engine declares the {struct.struct} that {name} takes"
                raise struct.tokens[0].error(f"{message}: give this struct another name")
        return bool(bodies)

    def reached_from(self, names: Iterable[str]) -> list[Declaration]:
        """Return the declarations of these names and of all that those mention, in order."""
        reached: set[Declaration] = set()
        waiting = list(names)
        while waiting:
            for declaration in self._by_name.get(waiting.pop(), ()):
                if declaration not in reached:
                    reached.add(declaration)
                    waiting += declaration.mentions
        return [it for it in self.declarations if it in reached]

    def lines(
        self,
        declarations: Iterable[Declaration] | None = None,
        provided: Collection[str] = (),
        *,
        varying: str = "in",
        prefixed: bool = True,
    ) -> list[Line]:
        """Return the GLSL of some declarations, or of all. A uniform loses its initialiser.

        `provided` names what the engine declares for the shader, each with the prefix `engine_`.
        `varying` replaces that keyword. A whole shader with a `main` of its own is not `prefixed`.
        """
        lines: list[Line] = []
        for declaration in self.declarations if declarations is None else declarations:
            if "uniform" in declaration.qualifiers:
                lines += self._uniform_lines(declaration, prefixed=prefixed)
                continue
            tokens = declaration.tokens
            tokens = [it._replace(text=varying) if it.text == "varying" else it for it in tokens]
            if prefixed:
                tokens = list(self._prefixed(tokens, provided))
            for (file, number), run in itertools.groupby(tokens, lambda it: (it.file, it.line)):
                lines.append(Line(" ".join(token.text for token in run), str(file), number))
        return lines

    def _uniform_lines(self, declaration: Declaration, *, prefixed: bool) -> Iterator[Line]:
        for variable in declaration.variables:
            name, file, number, _ = variable.name
            if uniform := self.uniforms.get(name):
                name = (glsl_name(name) if prefixed else name) + uniform.brackets
            if uniform or not prefixed:
                yield Line(f"uniform {variable.kind} {name};", str(file), number)

    def _prefixed(self, tokens: list[Token], provided: Collection[str]) -> Iterator[Token]:
        members = member_names(tokens) | {at + 1 for at, it in enumerate(tokens) if it.text == "."}
        for at, token in enumerate(tokens):
            name = token.text
            if at in members:
                yield token
            elif self._is_own(tokens, at) or name.startswith((_OWN, _PROVIDED)):
                yield token._replace(text=glsl_name(name))
            else:
                yield token._replace(text=_PROVIDED + name) if name in provided else token

    def _is_own(self, tokens: list[Token], at: int) -> bool:
        """Return whether a word is one of the shader's names, and not a built-in's."""
        name = tokens[at].text
        declarations = self._by_name.get(name, ())
        if not (declarations and at + 1 < len(tokens) and tokens[at + 1].text == "("):
            return any(not it.function for it in declarations)
        count = len(arguments(tokens, at + 1))
        return any(
            it.struct == name or (it.function and len(it.parameters) == count)
            for it in declarations
        )


def member_names(tokens: list[Token]) -> set[int]:
    """Return the indices of the words that declare a struct's member."""
    members = set()
    for at, token in enumerate(tokens[:-2]):
        if token.text == "struct" and tokens[at + 2].text == "{":
            index, end = at + 3, closing(tokens, at + 2)
            while index < end:
                if tokens[index - 1].text not in ("{", ";", *PRECISIONS):  # or it is a type
                    members.add(index)
                index = 1 + (closing(tokens, index) if tokens[index].text == "[" else index)
    return members
