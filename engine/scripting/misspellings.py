"""Warns about hooks and events that never happen because their names are misspelt.

A game may name its own functions and events as it likes, so a near miss is reported only if the
game's source shows no other use for it.
"""

import ast
import difflib
import inspect
import linecache
import re
import traceback
import types
import warnings
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from engine.core.errors import GloamWarning
from engine.scripting.error_reports import is_game_file

# What other engines call each hook, in lower case with no underscores.
_HOOKS_ELSEWHERE = {
    **dict.fromkeys(("start", "onstart", "ready", "init", "onsetup"), "setup"),
    **dict.fromkeys(("onupdate", "lateupdate", "process", "tick"), "update"),
    **dict.fromkeys(("onfixedupdate", "physicsupdate", "physicsprocess"), "fixed_update"),
}


def intended(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that differs from `name` only by case, separators or a typo."""
    by_letters, letters = {_letters(it): it for it in known}, _letters(name)
    similar = [it for it in by_letters if abs(len(it) - len(letters)) <= 1 + len(it) // 10]
    matches = difflib.get_close_matches(letters, similar, n=1, cutoff=0.8)
    return by_letters[matches[0]] if matches else None


def check_hooks(module: types.ModuleType, source: bytes, hooks: Collection[str]) -> None:
    """Warn about each function of a script that is named nearly like a hook and is never used."""
    suspects = {}
    for name, value in vars(module).items():
        if inspect.isfunction(value) and name not in hooks:
            takes_app = value.__code__.co_varnames[:1] == ("app",)
            foreign = _HOOKS_ELSEWHERE.get(_letters(name)) if takes_app else None
            if hook := intended(name, hooks) or (foreign not in vars(module) and foreign):
                suspects[name] = hook
    for node in ast.walk(ast.parse(source)) if suspects else ():
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            suspects.pop(node.id, None)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.decorator_list:
            suspects.pop(node.name, None)  # the decorator may have registered it
    for name, hook in suspects.items():
        _warn(f"{module.__file__}: nothing calls {name}: did you mean {hook}?")


class EventSpelling:
    """Compares the names that a level listens for with those that are emitted."""

    def __init__(self, built_in: Collection[str], scripts: Callable[[], Iterable[Path]]) -> None:
        self._built_in, self._scripts = built_in, scripts
        self._emitted = set(built_in)
        self._never_emitted: set[str] = set()

    def note_listener(self, event: str) -> None:
        """Record a listener, and warn if its event looks like a misspelt built-in one."""
        if event in self._emitted or event in self._never_emitted or _is_numbered(event):
            return
        self._never_emitted.add(event)
        if (meant := intended(event, self._built_in)) and not self.source_emits(event):
            _warn(f"nothing emits the event {event!r}: did you mean {meant!r}?")

    def note_emit(self, event: str) -> None:
        """Record an emit, and warn if its only listener seems to have a misspelt name."""
        if event in self._emitted or _is_numbered(event):
            return
        self._emitted.add(event)
        if event in self._never_emitted:
            self._never_emitted.remove(event)
            return
        awaited = intended(event, self._never_emitted)
        if awaited and self.source_emits(event) and not self.source_emits(awaited):
            _warn(
                f"nothing listens for the event {event!r}, and nothing emits {awaited!r}: "
                "is one of them misspelt?"
            )

    def source_emits(self, event: str) -> bool:
        """Return whether the game's code passes this name, or a constant for it, to `emit`."""
        callers = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
        files = {*map(str, self._scripts()), *filter(is_game_file, callers)}
        for file in files:
            linecache.checkcache(file)
        source = "".join(line for file in files for line in linecache.getlines(file))
        literal = f"[\"']{re.escape(event)}[\"']"
        constants = re.findall(rf"\b(\w+)(?:: \w+)? = {literal}", source)
        spellings = "|".join([literal, *(rf"[\w.]*\b{name}\b" for name in constants)])
        return bool(re.search(rf"\bemit[(,]\s*(?:{spellings})", source))


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _is_numbered(event: str) -> bool:
    """Return whether a name has a digit. "wave 1" and "wave 2" are meant to differ."""
    return any(map(str.isdigit, event))


def _warn(message: str) -> None:
    warnings.warn(message, GloamWarning, stacklevel=2)
