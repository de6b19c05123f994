"""Running game scripts, which may import the modules beside them."""

import contextlib
import importlib
import inspect
import itertools
import sys
import types
from collections.abc import Callable
from pathlib import Path

from engine.core.errors import BadFileError
from engine.scripting.misspellings import check_hooks

HOOKS = {"setup": ("app",), "update": ("app", "dt"), "fixed_update": ("app", "dt")}

_numbers = itertools.count(1)


class Imports:
    """One level's modules. Once they are withdrawn, the next level's `story.py` is its own."""

    def __init__(self) -> None:
        self._folders: list[Path] = []
        self._known = set(sys.modules)
        self._scripts: set[str] = set()
        self._withdrawn: dict[str, types.ModuleType] = {}

    def run(self, path: Path) -> dict[str, Callable[..., object]]:
        """Returns the hooks that the script has, by name."""
        try:
            source = path.read_bytes()
        except OSError as error:
            raise BadFileError(f"{path} cannot be read: {error.strerror}") from None
        module = types.ModuleType(f"gloam_script_{next(_numbers)}")
        module.__file__ = str(path)
        self._scripts.add(module.__name__)
        sys.modules[module.__name__] = module  # dataclasses look their module up
        self._folders.append(path.parent)
        sys.path.insert(0, str(path.parent))
        importlib.invalidate_caches()
        exec(compile(source, path, "exec"), vars(module))
        check_hooks(module, source, HOOKS)
        hooks = {name: hook for name in HOOKS if (hook := _hook(module, name))}
        if not hooks:
            raise BadFileError(f"{path} has neither setup(app) nor update(app, dt): define one")
        return hooks

    def files(self) -> list[Path]:
        places = (vars(module).get("__file__") for module in self._modules().values())
        return [Path(place) for place in places if place]

    def withdraw(self) -> None:
        self._withdrawn = self._modules()
        for name in self._withdrawn:
            del sys.modules[name]
        for folder in self._folders:
            with contextlib.suppress(ValueError):
                sys.path.remove(str(folder))

    def restore(self) -> None:
        sys.modules.update(self._withdrawn)
        sys.path[:0] = map(str, self._folders[::-1])

    def _modules(self) -> dict[str, types.ModuleType]:
        added = set(sys.modules) - self._known
        local = self._scripts | {name for name in added if _is_in(self._folders, name)}
        return {name: sys.modules[name] for name in added if name.partition(".")[0] in local}


def _is_in(folders: list[Path], name: str) -> bool:
    """Whether a top-level module or package came from one of these very folders."""
    if "." in name or name == "engine":
        return False
    attributes = getattr(sys.modules[name], "__dict__", {})
    places = attributes.get("__path__") or [attributes.get("__file__") or ""]
    return any(Path(place).parent in folders for place in places)


def _hook(module: types.ModuleType, name: str) -> Callable[..., object] | None:
    function: Callable[..., object] | None = getattr(module, name, None)
    try:
        if function is not None:
            inspect.signature(function).bind(*HOOKS[name])
    except TypeError:
        wanted = f"def {name}({', '.join(HOOKS[name])})"
        raise BadFileError(f"{module.__file__}: {name} must be written `{wanted}`") from None
    return function
