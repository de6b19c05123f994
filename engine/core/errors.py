"""Defines the engine's errors and warnings, and helpers that word their messages."""

import difflib
import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence


class GloamError(Exception):
    """The engine raises this for a problem in a file, in the world or on the machine.

    The message names the cause and the remedy. A wrong argument or field raises Python's own
    TypeError or ValueError instead.
    """


class MissingFileError(GloamError, FileNotFoundError):
    """A file that was named does not exist."""


class BadFileError(GloamError, ValueError):
    """A file exists, but cannot be read or written."""


class WorldError(GloamError, ValueError):
    """Components that are each valid do not fit together."""


class LimitError(GloamError, ValueError):
    """A file or a world needs more than engine/core/limits.py allows."""


class ShaderError(GloamError, ValueError):
    """A game's shader has a mistake, or a param does not fit it."""


class NoDisplayError(GloamError):
    """There is no screen to open a window on."""


class GraphicsError(GloamError):
    """The GL driver is missing, too old, or refuses something."""


class GloamWarning(UserWarning):
    """The engine gives this warning when it carries on, but not quite as it was asked."""


class WarnOnce:
    """Gives one warning for each topic, however many frames the problem lasts."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def warn(self, topic: str, message: str) -> None:
        if topic not in self._given:
            self._given.add(topic)
            warnings.warn(message, GloamWarning, stacklevel=2)


def say(message: str) -> None:
    """Print a message for the player on standard error."""
    print(f"gloam: {message}", file=sys.stderr, flush=True)


def check_call(function: Callable[..., object], arguments: Sequence[str], what: str) -> None:
    """Raise TypeError if `function` cannot be called with these arguments. `what` names it.

    Call this when a handler is registered. The traceback of a later call would not show its line.
    """
    try:
        signature = inspect.signature(function, follow_wrapped=False)
        signature.bind(*arguments)
    except ValueError:  # some built-in functions do not tell
        pass
    except TypeError:
        given, taken = ", ".join(arguments), ", ".join(signature.parameters)
        raise TypeError(f"{what} is called with ({given}), but takes ({taken})") from None


def closest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that `word` is most likely a misspelling of, or None."""
    by_folded = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def unknown(what: str, word: str, known: Iterable[str]) -> str:
    """Return an error message for an unknown name, with a guess or else the known names."""
    names = list(known)
    guesses = [name for name in names if name.casefold() == word.casefold()]
    # "angle" is spelt more like "range" than "outer_angle", but does not mean it.
    guesses = guesses or [name for name in names if word.casefold() in name.split("_")]
    guesses = guesses or list(filter(None, [closest(word, names)]))
    guess = " or ".join(map(repr, guesses))
    remedy = f"did you mean {guess}?" if guess else f"choose from {', '.join(names)}"
    return f"unknown {what} {word!r}: {remedy}"
