"""Lists the game's files, a little in each frame, and again every second."""

import os
import re
import time
import unicodedata
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from engine.core import paths
from engine.loaders.scene.file_names import project_above
from engine.sandbox.files.kinds import kind_of

MOST_ENTRIES = 200_000  # files and folders of any kind
_BUDGET, _PAUSE = 0.002, 1.0  # seconds: of work in a frame, and between two listings
_SKIPPED = frozenset(["__pycache__", "node_modules", "site-packages"])
_BUILT = frozenset(["build", "dist"])  # at the top they hold copies of the game
_ENVIRONMENT_MARKS = frozenset(["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"])
_SCENE_START = re.compile(rb'"entities"\s*:|"version"\s*:\s*\d+\s*(}|,\s*"settings")')
_SNIFFED = 1 << 16  # bytes
_NUMBER = re.compile(r"\d+")

Folder = tuple[str, ...]  # the names on the way down from the game's folder


class Entry(NamedTuple):
    """A file, or a folder, whose `kind` is "folder". `key` is its name as `folded`."""

    folder: Folder
    name: str
    kind: str
    key: str


def game_folder_of(file: Path | None) -> Path:
    """Return the folder that ships with a level, which may have no file yet."""
    game = paths.game_folder()
    if file is None:
        return game or Path.cwd()
    holders = [it for it in (game, project_above(file.parent)) if it and file.is_relative_to(it)]
    return min(holders, key=lambda it: len(it.parts), default=file.parent)


def folded(text: str) -> str:
    """Return text in the form in which it is searched."""
    return unicodedata.normalize("NFC", text).casefold()


class Listing:
    """Holds the entries of each folder that has a file for the editor, in it or further down."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folders: dict[Folder, list[Entry]] = {}  # a new dict after each change
        self.count = 0  # of the listings that have been finished
        self.is_cut_short = False
        self._walk: Iterator[None] | None = None
        self._pause = 0.0
        self._found: dict[Folder, dict[str, str]] = {}  # the kinds, by name
        self._are_scenes: dict[paths.Version, bool] = {}

    def update(self, dt: float) -> None:
        self._pause -= dt
        if self._pause > 0:
            return
        self._walk, end = self._walk or self._list(), time.perf_counter() + _BUDGET
        for _ in self._walk:
            if time.perf_counter() > end:
                return
        self._walk, self._pause, self.count = None, _PAUSE, self.count + 1

    def path_of(self, entry: Entry) -> Path:
        return self.root.joinpath(*entry.folder, entry.name)

    def _list(self) -> Iterator[None]:
        found: dict[Folder, dict[str, str]] = {}
        queue, seen, total = list[Folder]([()]), {os.path.realpath(self.root)}, 0
        goes_down = paths.may_hold_a_game(self.root)
        for folder in queue:
            items = list[os.DirEntry[str]]()
            for item in _items_in(self.root.joinpath(*folder)):
                if (total := total + 1) > MOST_ENTRIES:
                    break
                if folder and item.name in _ENVIRONMENT_MARKS:
                    items = []
                    break
                items += [item] * (not item.name.startswith("."))
                yield
            for item in items:
                if _is_folder(item):
                    is_skipped = item.name in _SKIPPED or (not folder and item.name in _BUILT)
                    # A link may lead back to a folder above it.
                    if (
                        goes_down
                        and not is_skipped
                        and (real := os.path.realpath(item)) not in seen
                    ):
                        seen.add(real)
                        queue.append((*folder, item.name))
                elif kind := self._kind_of(item):
                    _add(found, folder, item.name, kind)
                yield
        if found != self._found:  # plain strings make this quick, and leave the collector idle
            folders = {}
            for folder, kinds in found.items():
                is_same = kinds == self._found.get(folder)
                folders[folder] = (
                    self.folders[folder] if is_same else (yield from _sorted(folder, kinds))
                )
            self.folders, self._found = folders, found
        self.is_cut_short = total > MOST_ENTRIES

    def _kind_of(self, item: os.DirEntry[str]) -> str | None:
        try:
            if not ((kind := kind_of(item.name)) and item.is_file()):
                return None
            if kind != "scene":
                return kind
            if (version := paths.version_of(Path(item))) not in self._are_scenes:
                with version[0].open("rb") as file:
                    start = file.read(_SNIFFED).replace(b"\0", b"")  # UTF-16 has those
                self._are_scenes[version] = bool(_SCENE_START.search(start))
        except OSError:
            return None
        return kind if self._are_scenes[version] else None


def _sorted(folder: Folder, kinds: dict[str, str]) -> Generator[None, None, list[Entry]]:
    """Return a folder's entries, with the folders first, and "2" before "10"."""
    entries = {}
    for name, kind in kinds.items():
        rank = _NUMBER.sub(lambda number: number[0].zfill(12), key := folded(name))
        entries[f"{kind != 'folder':d}{rank}\0{name}"] = Entry(folder, name, kind, key)
        yield
    return [entries[rank] for rank in sorted(entries)]


def _add(found: dict[Folder, dict[str, str]], folder: Folder, name: str, kind: str) -> None:
    """Note an entry, and the folders above it."""
    if folder and folder not in found:
        _add(found, folder[:-1], folder[-1], "folder")
    found.setdefault(folder, {})[name] = kind


def _items_in(folder: Path) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            yield from items
    except OSError:  # it has gone, or is another user's
        return


def _is_folder(item: os.DirEntry[str]) -> bool:
    try:
        return item.is_dir()
    except OSError:
        return False
