"""Prepares pyglet whenever `pyglet.gl` is first imported, whether by the engine or by a game.

With pyglet's defaults that import opens a hidden window, which fails where there is no display.
Importing pyglet ahead of time would slow every start, so this waits for the import instead.
"""

import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_REQUIRED_LIBRARIES = ("GL", "X11", "Xrender")


def set_options() -> None:
    """Set the options that pyglet reads as its modules are imported."""
    options = importlib.import_module("pyglet").options
    options.shadow_window = False  # it would need a display
    options.debug_gl = False  # it would check for errors after every call
    options.dpi_scaling = "scaled"
    options.osx_alt_loop = True  # see CocoaEventLoop


class _MissingLibrary:
    """Stands in for a system library. Each of its functions does nothing, and returns 0."""

    def __getattr__(self, name: str) -> Callable[..., int]:
        return lambda *arguments: 0


class _ImportHook(MetaPathFinder, Loader):
    """Sets pyglet's options before `pyglet.gl` runs, and calls `on_import` after it."""

    def __init__(self) -> None:
        self.on_import: Callable[[], None] = lambda: None
        self.allows_missing_libraries = False  # for a mocked game, which calls none of them
        self.library_error: ImportError | None = None
        self._loader: Any = None

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "pyglet.gl":
            return None
        finders = (finder for finder in sys.meta_path if not isinstance(finder, _ImportHook))
        if spec := next(filter(None, (it.find_spec(name, path, target) for it in finders)), None):
            self._loader, spec.loader = spec.loader, self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        set_options()
        libraries: Any = importlib.import_module("pyglet.lib")
        load = libraries.load_library

        def load_or_stand_in(*names: str, **others: object) -> object:
            try:
                return load(*names, **others)
            except ImportError as error:
                if not (self.allows_missing_libraries and {*names} & {*_REQUIRED_LIBRARIES}):
                    raise
                self.library_error = error
                return _MissingLibrary()

        libraries.load_library = load_or_stand_in
        try:
            self._loader.exec_module(module)
        finally:
            libraries.load_library = load
        self.on_import()


HOOK = _ImportHook()
sys.meta_path.insert(0, HOOK)
