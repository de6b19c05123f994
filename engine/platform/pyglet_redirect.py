"""Sends pyglet's own GL calls to a mock, so that a game's `Shader` and `Batch` work on it.

Nothing here imports pyglet: it acts only once a game has.
"""

import sys
import weakref
from collections.abc import Callable
from typing import Any

from engine.gpu.device import GL
from engine.platform.pyglet_import import HOOK


class _Redirect:
    """Holds the mock that gets pyglet's calls, and a pyglet context for each mock."""

    def __init__(self) -> None:
        self.mock: GL | None = None
        self._contexts = weakref.WeakKeyDictionary[Any, Any]()
        self._has_replaced = False
        self._real_context: Any = None  # the one that was current before any mock

    def switch(self, mock: GL | None) -> None:
        """Send pyglet's calls to a mock from now on, or with None to the driver."""
        if mock is not self.mock:
            before, self.mock = self.mock, mock
            self.update(was_real=before is None)

    def update(self, *, was_real: bool = True) -> None:
        """Make the context that belongs to `mock` pyglet's current one."""
        gl: Any = sys.modules.get("pyglet.gl")
        if gl is None or (was_real and self.mock is None):
            return
        if was_real:
            self._real_context = gl.current_context
        gl.gl_info.remove_active_context()  # or it would keep the other's version and extensions
        if self.mock is None:
            gl.current_context, self._real_context = self._real_context, None
            return
        if not self._has_replaced:
            self._has_replaced = True
            _replace_functions(gl.gl)
        if self.mock not in self._contexts:
            self._contexts[self.mock] = context = gl.Context(None)
            context.canvas = object()  # pyglet asks only that there is one
        self._contexts[self.mock].set_current()


class _Function:
    """Takes the place of one of pyglet's GL functions, and calls it unless a mock is current."""

    def __init__(self, name: str, real: Callable[..., object]) -> None:
        self._name, self._real = name, real

    def __call__(self, *arguments: object) -> object:
        mock = REDIRECT.mock
        return (self._real if mock is None else getattr(mock, self._name))(*arguments)

    def __getattr__(self, name: str) -> object:
        return getattr(self._real, name)


def _replace_functions(bindings: Any) -> None:
    """Put a `_Function` in the place of each GL function, wherever it has been imported to."""
    real = {name: it for name, it in vars(bindings).items() if name.startswith("gl")}
    new = {id(it): _Function(name, it) for name, it in real.items()}
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        for name in names.keys() & real.keys():
            names[name] = new.get(id(names[name]), names[name])
    tables = getattr(sys.modules.get("pyglet.graphics.shader"), "__dict__", {})
    for kind, getter in (getters := tables.get("_uniform_getters", {})).items():
        getters[kind] = new[id(getter)]
    for kind, row in (setters := tables.get("_uniform_setters", {})).items():
        setters[kind] = tuple(new.get(id(part), part) for part in row)


REDIRECT = _Redirect()
HOOK.on_import = REDIRECT.update
