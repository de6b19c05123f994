"""Decides how a scene file names other files, and which of them it may read.

A scene reads under its own folder or the game's. A file elsewhere is read only if the scene holds
its fingerprint, which a stranger cannot know and which saving adds.
"""

import contextlib
import functools
import hashlib
import os
from pathlib import Path, PureWindowsPath

from engine.core import paths
from engine.core.errors import BadFileError
from engine.loaders.confinement import Confinement, is_file
from engine.loaders.scene.format import GAME_PREFIX, VERSION, Fingerprint
from engine.loaders.scene.migration import migrated_name

_PROJECT_MARKS = ("main.py", "pyproject.toml", ".git")
_GAME_LEVELS = 2  # how far above a scene its game's scripts may be, as from levels/town/


class FileNames:
    """Turns paths into the names in one scene file, and back.

    `external` has the fingerprints by name. None stands for a file that has no need of them.
    With `in_full`, names are absolute and all have fingerprints, so the text suits any folder.
    """

    def __init__(
        self,
        scene: Path,
        external: dict[str, Fingerprint] | None,
        version: int = VERSION,
        *,
        in_full: bool = False,
    ) -> None:
        self.external, self._version, self._in_full = external, version, in_full
        self._folder = paths.link_target(scene).parent
        game, above = paths.game_folder(), project_above(self._folder)
        self._game = game or above
        holders = [it for it in (game, above) if it and _below(it, self._folder)]
        around = min(holders, key=lambda folder: len(folder.parts), default=None)
        self._near_scene = Confinement(scene, around, trust_links=True)
        self._in_game = self._game and Confinement(self._game / scene.name, trust_links=True)
        self.file_to_read = functools.cache(self._file_to_read)
        self.name_to_write = functools.cache(self._name_to_write)

    def name_of(self, path: Path) -> str:
        """Return a path relative to the scene, or to the game if the scene is outside that."""
        if self._in_full and not _is_on_network(path.as_posix()):
            return path.as_posix()
        game = self._game
        if game and (inside := _below(game, path)) and not _below(game, self._folder):
            return GAME_PREFIX + inside.as_posix()
        if inside := _below(self._folder, path):
            return inside.as_posix()
        is_near = path.drive == self._folder.drive  # no relative path leads to another drive
        return Path(os.path.relpath(path, self._folder) if is_near else path).as_posix()

    def path_of(self, name: str) -> Path:
        """Return the path that a name stands for, without looking at the disk."""
        start, name = self._folder, migrated_name(name, self._version)
        if name.startswith(GAME_PREFIX):
            start, name = self._game or start, name.removeprefix(GAME_PREFIX)
        return Path(os.path.normpath(start / name.replace("\\", "/")))

    def renamed(self, name: str, file: Path) -> str | None:
        """Return the name that an existing file needs in this scene, unless `name` leads to it."""
        is_right = not self._in_full and self.path_of(name) == file
        if is_right or _is_on_network(name) or _is_on_network(file.as_posix()):
            return None
        return self.name_of(file) if is_file(file) else None

    def _name_to_write(self, file: Path, *, image: bool) -> str:
        """Return the name of a file that the scene must read, adding a fingerprint if needed."""
        name = self.name_of(file)
        with contextlib.suppress(BadFileError):
            is_in_full = self._in_full and name == file.as_posix()
            if not is_in_full and self._confined(name, image) == self.path_of(name):
                return name
        if _is_on_network(name):
            raise BadFileError(f"{file} is on another computer: copy it into the game's folder")
        if self.external is not None and is_file(file):
            self.external[name] = Fingerprint(_digest(paths.version_of(file)), _folder_id(file))
        return name

    def _file_to_read(self, name: str, *, image: bool) -> Path:
        """Return the file that a name means. Raises OutsideFolderError if it may not be read."""
        name = migrated_name(name, self._version)
        path = self.path_of(name)
        if not _is_on_network(name.removeprefix(GAME_PREFIX)):
            # Version 1 counted `..` from the real folder, where a link led to it.
            for file in (path, paths.normalized(self._folder / name)):
                if self._is_vouched_for(name, file):
                    return file
        if self._in_game and self._game and path.is_relative_to(self._game) and is_file(path):
            return self._in_game.find(path.relative_to(self._game).as_posix(), image=image)
        return self._confined(name, image)

    def _confined(self, name: str, image: bool) -> Path:
        if not name.startswith(GAME_PREFIX):
            return self._near_scene.find(name, image=image)
        if not self._in_game:
            raise BadFileError(f"{name} is a game's file: load this scene from the game's script")
        return self._in_game.find(name.removeprefix(GAME_PREFIX), image=image)

    def _is_vouched_for(self, name: str, file: Path) -> bool:
        if self.external is None:
            written = PureWindowsPath(name)  # saving wrote an absolute path only for another drive
            is_as_saved = not written.anchor or written.drive not in ("", self._folder.drive)
            return is_as_saved and is_file(file)
        if not ((known := self.external.get(name)) and is_file(file)):
            return False
        # The folder still matches after a new export, and the digest on another computer.
        is_same_folder = known.folder != 0 and known.folder == _folder_id(file)
        return is_same_folder or known.sha256 == _digest(paths.version_of(file))


def project_above(scene_folder: Path) -> Path | None:
    """Return the folder of the project that a scene belongs to, whether or not its game runs.

    It has one of the usual marks of a project, or else it is the current folder and has a script.
    """
    above = filter(paths.may_hold_a_game, scene_folder.parents[:_GAME_LEVELS])
    for folder in reversed(list(above)):
        is_marked = any((folder / name).exists() for name in _PROJECT_MARKS)
        if is_marked or (folder == Path.cwd() and any(folder.glob("*.py"))):
            return folder
    return None


def _below(folder: Path, path: Path) -> Path | None:
    """Return the part of `path` below `folder`, which may be a link, or None if it is elsewhere."""
    starts = (folder, folder.resolve())
    return next((path.relative_to(it) for it in starts if path.is_relative_to(it)), None)


def _is_on_network(name: str) -> bool:
    return PureWindowsPath(name).as_posix().startswith("//")


def _folder_id(file: Path) -> int:
    return file.parent.stat().st_ino


@functools.lru_cache(maxsize=1024)
def _digest(version: paths.Version) -> str:
    with version[0].open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
