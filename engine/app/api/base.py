"""Defines what all of the App's methods share."""

import contextlib
import inspect
import operator
from collections.abc import Iterable

from engine.app.level_files import LevelFiles
from engine.app.level_switcher import LevelSwitcher
from engine.app.main_loop import MainLoop
from engine.app.runtime import Runtime
from engine.app.window_loop import WindowLoop
from engine.core import paths
from engine.platform import Context, MockContext
from engine.scripting.level import Level

Point = Iterable[float]


class AppBase:
    """Names the parts that `App` builds, and makes them current for a call."""

    _runtime: Runtime
    _context: Context | MockContext | None
    _files: LevelFiles
    _level_switcher: LevelSwitcher
    _main_loop: MainLoop
    _window_loop: WindowLoop | None
    _is_closed: bool

    def __init_subclass__(cls) -> None:
        """Have Python's own errors say `App.destroy()`, and not name a class that no game sees."""
        if cls.__module__.startswith(f"{__package__}."):
            for method in filter(inspect.isfunction, vars(cls).values()):
                method.__qualname__ = f"App.{method.__name__}"

    def _active(self) -> Runtime:
        """Make this App's GL context and esper world current, and return its parts."""
        if self._is_closed:
            raise RuntimeError("this App is closed")
        if self._context:
            self._context.make_current()
        if self._runtime.device.is_shared:
            self._runtime.device.note_other_calls()
        paths.set_game_folder(self._files.game_folder)
        self._runtime.level_worlds.activate()
        return self._runtime

    def _level(self) -> Level:
        return self._active().current.level


def checked_size(size: tuple[int, int], smallest: int) -> tuple[int, int]:
    """Return a width and a height as whole numbers, or raise ValueError."""
    with contextlib.suppress(TypeError, ValueError):
        width, height = map(operator.index, size)
        if min(width, height) >= smallest:
            return width, height
    raise ValueError(f"size must be two whole numbers, each {smallest} or more, not {size!r}")
