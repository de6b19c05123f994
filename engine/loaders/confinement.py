"""Finds the files that a model or a scene names, without leaving the folders that it may read.

Such a file may come from a stranger, and what it reads can end up in a saved scene. So it reads
only under its own folder, or under the game's if it is inside that. An image may also be in a
texture folder nearby, as in `../textures/wood.png`.

A path is checked as text before the file system is asked about it. On Windows, even looking for a
file on another host sends the user's credentials there.
"""

import contextlib
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from engine.core.errors import BadFileError
from engine.core.paths import record_read

_TEXTURE_FOLDER = re.compile(r"(?i).*textures?.*|tex|maps|materials|(source)?images|img")
_TEXTURE_FOLDER_LEVELS = 2  # kits keep models/gltf/crate.gltf and textures/wood.png
_LONGEST_TAIL = 4  # how many of a foreign path's last parts may have been copied with the file
_LONGEST_NAME = 4096


class OutsideFolderError(BadFileError):
    """A model or a scene names a file that it may not read."""


class Confinement:
    """The folders that one model or scene file may read.

    `game` is the game's folder, if there is one. With `trust_links`, a link in these folders may
    lead anywhere.
    """

    def __init__(self, file: Path, game: Path | None = None, *, trust_links: bool = False) -> None:
        self._trust_links = trust_links
        self._folder, self._real_file = _normalized(file).parent, _real(file)
        self._starts = list(dict.fromkeys([self._folder, _real(file.parent), _real(file).parent]))
        self._roots = list(self._starts)
        self._games = [
            folder
            for folder in ((_normalized(game), _real(game)) if game else ())
            if any(start.is_relative_to(folder) for start in self._starts)
        ]
        # The user named the file's own path, so the links along it are theirs.
        along = [it for it in self._folder.parents if any(map(it.is_relative_to, self._games))]
        self._roots += [*self._games, *map(_real, [*self._games, *along])]
        self._texture_parents = [
            parent
            for start in self._starts
            for parent in start.parents[:_TEXTURE_FOLDER_LEVELS]
            if not _holds_home(parent)
        ]

    def find(self, name: str, *, image: bool = False, start: Path | None = None) -> Path:
        """Return the file that `name` means or, if there is none, the place where it should be.

        `name` may have backslashes or the wrong letter case. If it is absolute or leads nowhere,
        its last parts are looked for beside the model. `start` is a folder to try before the
        model's. Links in the result are not resolved.

        Raises OutsideFolderError if `name` leads only to places that may not be read, whether or
        not a file is there.
        """
        if len(name) > _LONGEST_NAME or "\0" in name:
            raise BadFileError(f"{name[:60]!r} is not the name of a file")
        written = PureWindowsPath("/" + unquote(name[5:]) if is_file_uri(name) else name)
        starts = list(dict.fromkeys([start, *self._starts])) if start else self._starts
        permitted = (self._permitted(it, image) for it in _candidates(written, starts))
        expected = _normalized(starts[0] / (written.name if written.anchor else written.as_posix()))
        path = next((it for it in permitted if it and is_file(it)), None)
        path = path or self._permitted(expected, image)
        if path is None:
            raise OutsideFolderError(
                f"{name[:200]!r} is hidden, or leads outside this file's folder and the game's, "
                f"so it is not read: put a copy of it in {self._folder}"
            )
        record_read(path)
        return path

    def _permitted(self, candidate: Path, image: bool) -> Path | None:
        """Return `candidate` in the letter case that it has on disk, or None if it is forbidden."""
        root = self._root_of(candidate, image)
        if root is None:
            return None
        path = _in_any_case(root, candidate.relative_to(root).parts)
        if self._trust_links:
            return path
        real = _real(path)
        if self._root_of(real, image) or self._is_in_store(real) or self._is_game_link(path, real):
            return path
        return None

    def _root_of(self, path: Path, image: bool) -> Path | None:
        """Return a readable folder that holds `path`. This only compares text."""
        for root in self._roots:
            if _visible_parts(path, root) is not None:
                return root
        for parent in self._texture_parents if image else ():
            parts = _visible_parts(path, parent) or ()
            if len(parts) > 1 and _TEXTURE_FOLDER.fullmatch(parts[0]):
                return parent
        return None

    def _is_in_store(self, real: Path) -> bool:
        """Return whether the model is a link into a store, and `real` is an entry of that store.

        Stores such as git-annex's and DVC's keep all entries at one depth. The store's top is the
        highest folder above the model's entry that holds neither the link nor the home folder.
        """
        folder, entry = _real(self._folder), self._real_file
        tops = [it for it in entry.parents if not folder.is_relative_to(it) and not _holds_home(it)]
        return bool(tops) and real.is_relative_to(tops[-1]) and len(real.parts) == len(entry.parts)

    def _is_game_link(self, path: Path, real: Path) -> bool:
        """Return whether `path` goes through a linked folder at the top of the game, such as art/.

        The game's author made such a link, unless it is in the model's own folder.
        """
        for game in self._games:
            parts = _visible_parts(path, game) or ()
            if len(parts) > 1 and game not in self._starts:
                return _visible_parts(real, _real(game / parts[0])) is not None
        return False


def is_file_uri(name: str) -> bool:
    return name[:5].lower() == "file:"


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - pathlib's raises for a name that is too long


def _candidates(written: PureWindowsPath, starts: list[Path]) -> Iterator[Path]:
    """Yield the places that `written` may mean, the likeliest first."""
    parts = written.parts[bool(written.anchor) :]
    if not written.anchor:
        yield from (_normalized(start.joinpath(*parts)) for start in starts)
    for first in range(max(len(parts) - _LONGEST_TAIL, 0), len(parts)):
        if ".." not in parts[first:]:
            yield from (_normalized(start.joinpath(*parts[first:])) for start in starts)
    if (native := Path(written.as_posix())).is_absolute():
        yield _normalized(native)


def _visible_parts(path: Path, folder: Path) -> tuple[str, ...] | None:
    """Return the parts of `path` below `folder`, or None if it is elsewhere or hidden, as .env."""
    if not path.is_relative_to(folder):
        return None
    parts = path.relative_to(folder).parts
    return None if any(part.startswith(".") for part in parts) else parts


def _in_any_case(folder: Path, parts: tuple[str, ...]) -> Path:
    for part in parts:
        matches = []
        if not os.path.lexists(folder / part):
            with contextlib.suppress(OSError):
                matches = [it for it in folder.iterdir() if _folded(it.name) == _folded(part)]
        folder = min(matches, default=folder / part)
    return folder


def _folded(name: str) -> str:
    """Return a name without the differences that Windows and macOS ignore."""
    return unicodedata.normalize("NFD", name).casefold()


def _holds_home(folder: Path) -> bool:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - pathlib's raises if there is none
    return home.is_relative_to(folder) or _real(home).is_relative_to(folder)


def _normalized(path: Path) -> Path:
    """Return `path` as an absolute path with no "..", without following links."""
    return Path(os.path.abspath(path))  # noqa: PTH100 - pathlib's would follow them


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # pathlib's raises at a loop of links
