"""Where the engine's own files are, and where a relative path starts."""

import contextlib
import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from engine import limits
from engine.errors import MissingFileError, closest

PathLike = str | os.PathLike[str]

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data folders inside the package; a checkout has them beside it.
_ROOT = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parent
SHADERS = _ROOT / "shaders"
TEMPLATE = _ROOT / "game" / "template"
WALKTHROUGH = _ROOT / "game" / "walkthrough.py"


Version = tuple[Path, int, int]

_listeners: list[dict[Path, Version]] = []
_callers: dict[FrameType | None, Path] = {}


@contextlib.contextmanager
def noting() -> Iterator[dict[Path, Version]]:
    """Gathers the files that are read meanwhile, or looked for in vain, as they first were."""
    _listeners.append(files := dict[Path, Version]())
    try:
        yield files
    finally:
        _listeners[:] = [other for other in _listeners if other is not files]


def note(*files: Path) -> None:
    for listener in _listeners:
        listener.update({file: version_of(file) for file in files if file not in listener})


def bundled_games() -> dict[str, Path]:
    """The walkthrough and the examples, by the names that the commands take."""
    examples = sorted((_ROOT / "game" / "examples").glob("*.py"))
    return {path.stem.replace("_", "-"): path for path in (WALKTHROUGH, *examples)}


def from_caller(path: PathLike) -> Path:
    """`path`, starting at the folder of the script that called into the engine."""
    script = _calling_script()
    return settled((script.parent if script else Path()) / Path(path).expanduser())


def game_folder() -> Path | None:
    """The folder of the game that is running, if there is one."""
    script = _calling_script()
    return settled(script.parent) if script else None


def _calling_script() -> Path | None:
    frame = inspect.currentframe()
    while frame and frame not in _callers and _is_ours(frame):
        frame = frame.f_back
    script = frame and _callers.get(frame, frame.f_globals.get("__file__"))
    return Path(script) if script else None


@contextlib.contextmanager
def starting_at(frame: FrameType | None, script: Path | None) -> Iterator[None]:
    """What `frame` calls counts as the script's, since a `partial` has no file of its own."""
    if script:
        _callers[frame] = script
    try:
        yield
    finally:
        _callers.pop(frame, None)


def settled(path: Path) -> Path:
    """Absolute. A link keeps its name if what it leads to lacks the ending, as in a data store."""
    real = path.resolve()
    is_renamed = path.suffix and real.suffix.lower() != path.suffix.lower()
    return path.parent.resolve() / path.name if is_renamed else real


def _is_ours(frame: FrameType) -> bool:
    return bool(frame.f_globals.get("__name__", "").partition(".")[0] == "engine")


def require_file(path: Path, what: str) -> None:
    note(path)
    if _listeners and os.path.islink(path):  # noqa: PTH114 - as below
        note(path.resolve())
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
    """The same until the file is written again, made or deleted."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return path, 0, 0
    return path, status.st_mtime_ns, status.st_size
