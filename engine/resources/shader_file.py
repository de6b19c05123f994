"""Defines `ShaderFile`, which holds the last good version of a game's shader."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

from engine.core import paths
from engine.resources.glsl.code import ShaderCode
from engine.resources.resource import Resource

Check = Callable[[ShaderCode], object]

_by_path: "WeakValueDictionary[tuple[Path, frozenset[str]], ShaderFile]" = WeakValueDictionary()
# These stay alive, so that an effect that comes and goes is not compiled each time.
_newest: "deque[ShaderFile]" = deque(maxlen=16)


class ShaderFile(Resource):
    """A game's GLSL file. Hot reload replaces `code` once a new version is known to work.

    Each of `checks` raises if a new version would not suit its owner, which is its key.
    `defined` has the names that `#ifdef` sees.
    """

    def __init__(self, path: Path, defined: frozenset[str] = frozenset()) -> None:
        super().__init__()
        self.path, self._game, self._defined = path, paths.game_folder(), defined
        self.files: set[Path] = set()  # those whose change calls for a reload, missing ones too
        self.checks: WeakKeyDictionary[object, Check] = WeakKeyDictionary()
        self.code = self.read()

    @staticmethod
    def of(path: Path, defined: frozenset[str] = frozenset()) -> "ShaderFile":
        """Return the shader at an absolute path. All who name one file share it."""
        shader = _by_path.get((path, defined))
        if shader is None or not shader.is_current():
            shader = _by_path[path, defined] = ShaderFile(path, defined)
            _newest.append(shader)
        return shader

    @staticmethod
    def forget_all() -> None:
        """Make `of` read each file again, and not return its last good version."""
        _by_path.clear()
        _newest.clear()

    def is_current(self) -> bool:
        """Return whether its files are unchanged, or else hot reload is in charge of them."""
        if paths.is_recorded(self.path):
            return True
        paths.record_read(*self.files)
        return all(paths.version_of(it) == version for it, version in self.code.versions.items())

    def read(self) -> ShaderCode:
        """Return the shader as it is on disk now."""
        with paths.recording_reads() as read:
            try:
                return ShaderCode(self.path, self._game, self._defined)
            finally:
                self.files |= read.keys()

    def __reduce__(self) -> tuple[object, ...]:
        return ShaderFile.of, (self.path, self._defined)
