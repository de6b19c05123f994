"""Saying where in a game's own files an error came from."""

import sysconfig
import traceback
from pathlib import Path

from engine.core import paths
from engine.core.errors import GloamError


def summary(error: BaseException) -> str:
    """The file, the line and the message."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(it.filename, it.lineno) for it in frames if is_game_file(it.filename)]
    message = str(error) if isinstance(error, GloamError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        message = f"{type(error).__name__}: {error.msg}"
    return "".join(f"{file}, line {line}: " for file, line in places[-1:]) + message


def files(error: BaseException) -> list[Path]:
    """Those of the game's that it passed through, or looked for."""
    names = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    names += [error.filename] if isinstance(error, SyntaxError) and error.filename else []
    found = [Path(name) for name in names if is_game_file(name)]
    if isinstance(error, ModuleNotFoundError) and error.name:
        return [*found, *(file.with_name(f"{error.name}.py") for file in found)]
    return found


def report(error: BaseException) -> str:
    """One line for bad input. For a fault in a script, a traceback that starts in that script."""
    if isinstance(error, GloamError):
        return f"gloam: {summary(error)}\n"
    whole = traceback.TracebackException.from_exception(error)
    if isinstance(error, SyntaxError) or any(is_game_file(it.filename) for it in whole.stack):
        outside = [frame for frame in whole.stack if not _is_ours(frame.filename)]
        whole.stack = traceback.StackSummary.from_list(outside)
    return "".join(whole.format())


def _is_ours(file: str) -> bool:
    return Path(file).is_relative_to(paths.PACKAGE)


def is_game_file(file: str) -> bool:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "scripts")]
    is_library = file.startswith("<") or any(map(Path(file).is_relative_to, folders))
    return not (is_library or _is_ours(file))
