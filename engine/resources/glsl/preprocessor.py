"""Applies a game's `#include`, `#define` and `#if` lines.

The driver is given the result, so a game's macros never reach the engine's own code, and the
uniforms that are found here are those that the driver will find.
"""

import codecs
import os
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from engine.core import limits, paths
from engine.core.errors import GloamError, ShaderError, unknown
from engine.resources.glsl.branches import BRANCHING, Branches
from engine.resources.glsl.constants import evaluate
from engine.resources.glsl.tokens import Token, closing, logical_lines, split_at_commas

_PREDEFINED = {"__VERSION__": "330", "GL_core_profile": "1"}
_ENGINE_FOLDER = "<engine/"
_IGNORED = ("version", "pragma", "line")  # the engine sets the version, and includes a file once
_DIRECTIVES = ("include", "define", "undef", "error", *BRANCHING, *_IGNORED)


class _Macro(NamedTuple):
    parameters: list[str] | None  # None if it takes no parentheses
    body: list[Token]


class Preprocessor:
    """Reads one shader into `tokens`. `versions` has each file that it was read from.

    An include is relative to the file that names it, and must be under the shader's own folder or
    the `game`'s: a shader may have come with a stranger's scene. One of the engine's files, as in
    `#include <engine/eye.glsl>`, is not read but listed in `engine_includes`.

    Conditions see the `defined` names as 1. In code they stay, since they are constants too.
    """

    def __init__(self, file: Path, game: Path | None, defined: Collection[str] = ()) -> None:
        self._folders = [file.parent, paths.link_target(file).parent, *([game] if game else [])]
        self._defined, values = defined, _PREDEFINED | {name: name for name in defined}
        self._macros = {name: _Macro(None, [Token(it, file, 1)]) for name, it in values.items()}
        self._including: list[Path] = []
        self._expanded = 0
        self.tokens: list[Token] = []
        self.engine_includes: list[Token] = []  # each has a file's name as its text
        self.skipped_words: set[str] = set()  # of the code that a condition left out
        self.versions: dict[Path, paths.Version] = {}
        try:
            self._read(file, self._text_of(file))
        except RecursionError:
            raise ShaderError(f"{file}: its macros or includes are nested too deeply") from None

    def _text_of(self, file: Path) -> str:
        paths.require_file(file, "shader")
        self.versions[file] = version = paths.version_of(file)
        limits.SHADER_FILE.check(version[2], str(file))
        try:
            data = file.read_bytes()
        except OSError as error:
            raise ShaderError(f"{file} cannot be read: {error.strerror}") from None
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Only comments can hold more than ASCII, so their encoding does not matter.
        return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")

    def _read(self, file: Path, text: str) -> None:
        self._including.append(file)
        branches = Branches[Token]()
        code: list[Token] = []  # a macro's arguments may go on over several lines
        for line in logical_lines(text, file):
            if line[0].text == "#" and len(line) > 1:
                self.tokens += self._expand(code)
                code, word, rest = [], line[1], line[2:]
                if word.text in BRANCHING:
                    if not branches.follow(word.text, word, partial(self._holds, word, rest)):
                        raise word.error(f"this #{word.text} has no #if")
                elif branches.is_on:
                    self._obey(word, rest)
            elif not branches.is_on:
                self.skipped_words.update(token.text for token in line)
            elif line[0].text != "#":
                code += line
        if start := branches.unclosed:
            raise start.error(f"this #{start.text} has no #endif")
        self.tokens += self._expand(code)
        self._including.pop()

    def _holds(self, word: Token, condition: list[Token]) -> bool:
        if word.text in ("ifdef", "ifndef"):
            return (_name_after(word, condition) in self._macros) == (word.text == "ifdef")
        tokens, is_asked = [], False
        for token in condition:
            if token.text == "defined":
                is_asked = True
            elif is_asked and token.text.isidentifier():
                tokens.append(token._replace(text=str(int(token.text in self._macros))))
                is_asked = False
            else:
                tokens.append(token)
        value = evaluate(self._expand(tokens), lambda name: int(name.text in self._defined), word)
        return bool(value.all())

    def _obey(self, word: Token, rest: list[Token]) -> None:
        if word.text == "include":
            self._include(word, "".join(token.text for token in rest))
        elif word.text == "define":
            name, parameters, body = _name_after(word, rest), None, rest[1:]
            if body and body[0].text == "(" and not body[0].follows_space:
                end = closing(body, 0)
                parameters = [token.text for token in body[1:end] if token.text != ","]
                body = body[end + 1 :]
            self._macros[name] = _Macro(parameters, body)
        elif word.text == "undef":
            self._macros.pop(_name_after(word, rest), None)
        elif word.text == "error":
            raise word.error(" ".join(["#error", *(token.text for token in rest)]))
        elif word.text == "extension":
            raise word.error("#extension is not allowed: a shader is GLSL 3.30, for every driver")
        elif word.text not in _IGNORED:
            raise word.error(unknown("directive", word.text, _DIRECTIVES))

    def _include(self, word: Token, quoted: str) -> None:
        if len(quoted) < 3 or quoted[0] + quoted[-1] not in ('""', "<>"):
            raise word.error('#include needs a file in quotes, as in #include "noise.glsl"')
        if quoted.startswith(_ENGINE_FOLDER):
            self.engine_includes.append(word._replace(text=quoted[len(_ENGINE_FOLDER) : -1]))
            return
        name = quoted[1:-1]
        start = paths.link_target(word.file).parent
        file = Path(os.path.normpath(start / name.replace("\\", "/")))
        below = [file.relative_to(it).parts for it in self._folders if file.is_relative_to(it)]
        if all(any(part.startswith(".") for part in parts) for parts in below):
            raise word.error(
                f"{name!r} is hidden, or leads outside the shader's folder and the game's, so it "
                f"is not read: put a copy of it in {self._folders[0]}"
            )
        if file in self._including:
            loop = [*self._including[self._including.index(file) :], file]
            raise word.error(f"includes form a cycle: {' -> '.join(it.name for it in loop)}")
        if file not in self.versions:
            try:
                text = self._text_of(file)
            except GloamError as error:
                raise type(error)(f"{word.place}: {error}") from None
            self._read(file, text)

    def _expand(self, tokens: list[Token], within: frozenset[str] = frozenset()) -> list[Token]:
        """Replace each macro with its body, but not the macros that this text came `within`."""
        result: list[Token] = []
        index = 0
        while index < len(tokens):
            token, index = tokens[index], index + 1
            self._expanded += 1
            limits.SHADER_TOKENS.check(self._expanded, token.file.name)
            macro = None if token.text in within else self._macros.get(token.text)
            is_called = index < len(tokens) and tokens[index].text == "("
            if macro is None or (macro.parameters is not None and not is_called):
                result.append(token)
                continue
            given: list[list[Token]] = []
            if macro.parameters is not None:
                start, index = index, closing(tokens, index) + 1
                given = split_at_commas(tokens[start + 1 : index - 1])
            inner = within | {token.text}
            result += self._expand(self._body(token, macro, given, within), inner)
            # A macro may stand for the name of another, whose arguments follow.
            alias = result[-1].text if result and macro.body else token.text
            is_called = index < len(tokens) and tokens[index].text == "("
            if is_called and alias in self._macros and alias not in inner:
                start, index = index, closing(tokens, index) + 1
                result[-1:] = self._expand([result[-1], *tokens[start:index]], within)
        return result

    def _body(
        self, use: Token, macro: _Macro, given: list[list[Token]], within: frozenset[str]
    ) -> list[Token]:
        """Return a macro's body with its arguments in place, at the line that uses it."""
        names = macro.parameters or []
        if len(given) != len(names):
            raise use.error(f"the macro {use.text} takes {len(names)} arguments, not {len(given)}")
        by_name, texts = dict(zip(names, given, strict=True)), [it.text for it in macro.body]
        body: list[Token] = []
        for at, text in enumerate(texts):
            tokens = by_name.get(text, [use._replace(text=text)] * (text != "##"))
            if text in by_name and "##" not in texts[max(at - 1, 0) : at + 2]:
                tokens = self._expand(tokens, within)
            if body and tokens and texts[at - 1] == "##":
                tokens = [use._replace(text=body.pop().text + tokens[0].text), *tokens[1:]]
            body += tokens
        return body


def _name_after(word: Token, rest: list[Token]) -> str:
    if not (rest and rest[0].text.isidentifier()):
        raise word.error(f"#{word.text} needs a name")
    return rest[0].text
