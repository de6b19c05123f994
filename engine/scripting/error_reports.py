"""Formats errors so that they point at the game's own files, and not at the engine's."""

import sysconfig
import traceback
from pathlib import Path

from engine.core import paths
from engine.core.errors import GloamError


def summary(error: BaseException) -> str:
    """Return an error's message, prefixed with the last game file and line in its traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    locations = [(it.filename, it.lineno) for it in frames if is_game_file(it.filename)]
    message = str(error) if isinstance(error, GloamError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        locations.append((error.filename, error.lineno))
        message = f"{type(error).__name__}: {error.msg}"
    return "".join(f"{file}, line {line}: " for file, line in locations[-1:]) + message


def files(error: BaseException) -> list[Path]:
    """Return the game's files in an error's traceback, and where a missing module could be."""
    names = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    names += [error.filename] if isinstance(error, SyntaxError) and error.filename else []
    found = [Path(name) for name in names if is_game_file(name)]
    if isinstance(error, ModuleNotFoundError) and error.name:
        return [*found, *(file.with_name(f"{error.name}.py") for file in found)]
    return found


def report(error: BaseException) -> str:
    """Return the text to print for an error.

    A GloamError gets one line. Any other gets a traceback, without the engine's frames if it came
    through the game's code.
    """
    if isinstance(error, GloamError):
        return f"gloam: {summary(error)}\n"
    trace = traceback.TracebackException.from_exception(error)
    if isinstance(error, SyntaxError) or any(is_game_file(it.filename) for it in trace.stack):
        outside = [frame for frame in trace.stack if not _is_engine_file(frame.filename)]
        trace.stack = traceback.StackSummary.from_list(outside)
    return "".join(trace.format())


def _is_engine_file(file: str) -> bool:
    return Path(file).is_relative_to(paths.PACKAGE)


def is_game_file(file: str) -> bool:
    """Return whether a source file belongs to neither the engine nor an installed library."""
    folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "scripts")]
    is_library = file.startswith("<") or any(map(Path(file).is_relative_to, folders))
    return not (is_library or _is_engine_file(file))
