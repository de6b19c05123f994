"""Locates the engine's files, resolves a game's relative paths, and records the files read."""

import contextlib
import functools
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from engine.core import limits
from engine.core.errors import MissingFileError, closest

PathLike = str | os.PathLike[str]

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the data folders inside the package; a checkout has them beside it.
_ROOT = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parent
SHADERS = _ROOT / "shaders"
TEMPLATE = _ROOT / "game" / "template"
WALKTHROUGH = _ROOT / "game" / "walkthrough.py"


# a file's path, modification time in nanoseconds and size
Version = tuple[Path, int, int]

_recorders: list[dict[Path, Version]] = []
_callers: dict[FrameType | None, Path] = {}
_game_folder: Path | None = None


@contextlib.contextmanager
def recording_reads() -> Iterator[dict[Path, Version]]:
    """Yield a dict that collects each file that is read or looked for, with its first version."""
    _recorders.append(files := dict[Path, Version]())
    try:
        yield files
    finally:
        _recorders[:] = [other for other in _recorders if other is not files]


def record_read(*files: Path) -> None:
    """Record files in every open `recording_reads` block."""
    for recorder in _recorders:
        recorder.update({file: version_of(file) for file in files if file not in recorder})


def is_recorded(file: Path) -> bool:
    """Return whether an open `recording_reads` block, such as hot reload's, has this file."""
    return any(file in recorder for recorder in _recorders)


def record_write(file: Path) -> None:
    """Update a file's recorded version after the engine wrote it, so that it is not reloaded."""
    for recorder in _recorders:
        for known in recorder:
            if known.resolve() == file.resolve():  # links give one file several names
                recorder[known] = version_of(known)


def bundled_games() -> dict[str, Path]:
    """Return the games and the examples, by the names that the commands take."""
    examples = sorted((_ROOT / "game" / "examples").glob("*.py"))
    games = {"walkthrough": WALKTHROUGH, "beacon": _ROOT / "game" / "beacon" / "beacon.py"}
    return games | {path.stem.replace("_", "-"): path for path in examples}


def from_caller(path: PathLike) -> Path:
    """Return `path` made absolute from the folder of the script that called the engine."""
    script = _calling_script()
    return normalized((script.parent if script else Path()) / Path(path).expanduser())


def game_folder() -> Path | None:
    """Return the folder that holds the running game's own files.

    That is where a shipped game was unpacked, or else the folder of the game's script. It is never
    the home folder or one above it, which hold private files too.
    """
    if unpacked := getattr(sys, "_MEIPASS", None):
        return normalized(Path(unpacked))
    folder = _game_folder or script_folder()
    return folder if folder and may_hold_a_game(folder) else None


def may_hold_a_game(folder: Path) -> bool:
    """Return False for the home folder, those above it, and the top of a drive."""
    real = folder.resolve()
    return real != real.parent and not Path.home().resolve().is_relative_to(real)


def set_game_folder(folder: Path | None) -> None:
    """Set the running game's folder. With None, the script that calls the engine decides."""
    global _game_folder
    _game_folder = folder


def script_folder() -> Path | None:
    """Return the folder of the script that called the engine, unless that is an installed tool."""
    if (script := _calling_script()) is None:
        return None
    folder = normalized(script).parent
    return None if any(map(folder.is_relative_to, _tool_folders())) else folder


@functools.cache
def _tool_folders() -> list[str]:
    folders = [
        sysconfig.get_path(name, scheme)
        for name in ("stdlib", "purelib", "scripts")
        for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    ]
    return [*folders, str(PACKAGE)]  # the last is for `python -m engine` in a checkout


def _calling_script() -> Path | None:
    frame = inspect.currentframe()
    while frame and frame not in _callers and _is_engine_frame(frame):
        frame = frame.f_back
    script = frame and _callers.get(frame, frame.f_globals.get("__file__"))
    return Path(script) if script else None


@contextlib.contextmanager
def relative_to_script(frame: FrameType | None, script: Path | None) -> Iterator[None]:
    """Within the block, resolve relative paths in calls from `frame` against `script`.

    This is for callables such as a `partial`, which have no source file of their own.
    """
    if script:
        _callers[frame] = script
    try:
        yield
    finally:
        _callers.pop(frame, None)


def normalized(path: Path) -> Path:
    """Return the absolute path of the same file, with no `..` in it. Links keep their names."""
    absolute_path = path.absolute()
    if ".." not in absolute_path.parts:
        return absolute_path
    result = Path(absolute_path.anchor)
    for part in absolute_path.parts[1:]:
        if part != "..":
            result /= part
        else:  # the OS applies ".." to a link's target
            result = (result.resolve() if os.path.islink(result) else result).parent  # noqa: PTH114
    return result


def link_target(path: Path) -> Path:
    """Return the path from which a file's own relative references are resolved.

    For a link that is its target, unless the target has another suffix, as in a data store.
    """
    if not os.path.islink(path):  # noqa: PTH114 - pathlib's raises for a name that is too long
        return path
    target = path.resolve()
    return target if target.suffix.lower() == path.suffix.lower() else path


def _is_engine_frame(frame: FrameType) -> bool:
    return bool(frame.f_globals.get("__name__", "").partition(".")[0] == "engine")


def require_file(path: Path, what: str) -> None:
    """Record a file as read, and raise if it is missing or too large. `what` names its kind."""
    record_read(path)
    if _recorders and os.path.islink(path):  # noqa: PTH114 - as below
        record_read(path.resolve())  # a watcher reports a link's target
    if os.path.isfile(path):  # noqa: PTH113 - pathlib's raises for a name that is too long
        limits.FILE.check(path.stat().st_size, str(path))
        return
    if os.path.isdir(path):  # noqa: PTH112
        raise MissingFileError(f"{path} is a folder: name the {what} itself")
    guess = None
    with contextlib.suppress(OSError, ValueError):
        guess = closest(path.name, (entry.name for entry in path.parent.iterdir()))
    remedy = f"did you mean {guess!r}?" if guess else "check its name and its folder"
    raise MissingFileError(f"there is no {what} at {path}: {remedy}")


def version_of(path: Path) -> Version:
    """Return a value that changes whenever the file is written, created or deleted."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return path, 0, 0
    return path, status.st_mtime_ns, status.st_size
