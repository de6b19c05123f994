"""Runs game scripts, and tracks the modules that they import from their own folders."""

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

_SCRIPT_PREFIX = "gloam_script_"
_script_numbers = itertools.count(1)


class Imports:
    """One level's scripts and the modules beside them.

    They are removed from `sys.modules` when the level ends, so that the next level can have a
    different module of the same name.
    """

    def __init__(self) -> None:
        self._folders: list[Path] = []
        self._known = set(sys.modules)
        self._scripts: set[str] = set()
        self._withdrawn: dict[str, types.ModuleType] = {}

    def run(self, path: Path) -> dict[str, Callable[..., object]]:
        """Run a script as a new module, and return its hook functions by name."""
        try:
            source = path.read_bytes()
        except OSError as error:
            raise BadFileError(f"{path} cannot be read: {error.strerror}") from None
        module = types.ModuleType(f"{_SCRIPT_PREFIX}{next(_script_numbers)}")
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
        """Return the source files of this level's scripts and modules."""
        locations = (vars(module).get("__file__") for module in self._modules().values())
        return [Path(location) for location in locations if location]

    @property
    def has_scripts(self) -> bool:
        return bool(self._scripts)

    def namespaces(self) -> list[dict[str, object]]:
        """Return the global variables of this level's scripts and modules."""
        return [vars(module) for module in self._modules().values()]

    def own_version_of(self, kind: type) -> type:
        """Return the class that this level defines as another run of its modules defined `kind`."""
        is_scripts = kind.__module__.startswith(_SCRIPT_PREFIX)
        for name, module in self._modules().items():
            found = vars(module).get(kind.__qualname__)
            is_its_module = name in self._scripts if is_scripts else name == kind.__module__
            if is_its_module and isinstance(found, type):
                return found
        return kind

    def withdraw(self) -> None:
        """Remove this level's modules from `sys.modules`, and its folders from `sys.path`."""
        self._withdrawn = self._modules()
        for name in self._withdrawn:
            del sys.modules[name]
        for folder in self._folders:
            with contextlib.suppress(ValueError):
                sys.path.remove(str(folder))

    def restore(self) -> None:
        """Undo `withdraw`."""
        sys.modules.update(self._withdrawn)
        sys.path[:0] = map(str, self._folders[::-1])

    def _modules(self) -> dict[str, types.ModuleType]:
        added = set(sys.modules) - self._known
        local = self._scripts | {name for name in added if _is_local_module(self._folders, name)}
        return {name: sys.modules[name] for name in added if name.partition(".")[0] in local}


def _is_local_module(folders: list[Path], name: str) -> bool:
    """Return whether `name` is a top-level module or package directly in one of `folders`."""
    if "." in name or name == "engine":
        return False
    attributes = getattr(sys.modules[name], "__dict__", {})
    locations = attributes.get("__path__") or [attributes.get("__file__") or ""]
    return any(Path(location).parent in folders for location in locations)


def _hook(module: types.ModuleType, name: str) -> Callable[..., object] | None:
    """Return a script's hook, or None. Raise BadFileError if it has the wrong parameters."""
    function: Callable[..., object] | None = getattr(module, name, None)
    try:
        if function is not None:
            inspect.signature(function).bind(*HOOKS[name])
    except TypeError:
        wanted = f"def {name}({', '.join(HOOKS[name])})"
        raise BadFileError(f"{module.__file__}: {name} must be written `{wanted}`") from None
    return function
