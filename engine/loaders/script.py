"""Running a game script."""

import contextlib
import inspect
import itertools
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.errors import BadFileError

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Script:
    setup: Callable[..., object] | None
    update: Callable[..., object] | None


@contextlib.contextmanager
def load_script(path: Path) -> Iterator[Script]:
    """Run a script, which may import the modules beside it.

    Afterwards those are forgotten, so that the next game's `level.py` is its own.
    """
    try:
        source = path.read_bytes()
    except OSError as error:
        raise BadFileError(f"{path} cannot be read: {error.strerror}") from None
    module = types.ModuleType(f"gloam_script_{next(_numbers)}")
    module.__file__ = str(path)
    folder, known = str(path.parent), set(sys.modules)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    sys.path.insert(0, folder)
    try:
        exec(compile(source, path, "exec"), vars(module))
        script = Script(_hook(module, "setup", "app"), _hook(module, "update", "app", "dt"))
        if not (script.setup or script.update):
            raise BadFileError(f"{path} has neither setup(app) nor update(app, dt): define one")
        yield script
    finally:
        with contextlib.suppress(ValueError):
            sys.path.remove(folder)
        del sys.modules[module.__name__]
        added = set(sys.modules) - known
        local = {name for name in added if _is_in(path.parent, name)}
        for name in added:
            if name.partition(".")[0] in local:
                del sys.modules[name]


def _is_in(folder: Path, name: str) -> bool:
    """Whether a top-level module or package came from this very folder."""
    attributes = getattr(sys.modules[name], "__dict__", {})
    places = attributes.get("__path__") or [attributes.get("__file__") or ""]
    return "." not in name and name != "engine" and any(Path(p).parent == folder for p in places)


def _hook(module: types.ModuleType, name: str, *parameters: str) -> Callable[..., object] | None:
    function: Callable[..., object] | None = getattr(module, name, None)
    try:
        if function is not None:
            inspect.signature(function).bind(*parameters)
    except TypeError:
        wanted = f"def {name}({', '.join(parameters)})"
        raise BadFileError(f"{module.__file__}: {name} must be a function: {wanted}") from None
    return function
