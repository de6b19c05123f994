"""Copies a file into the game's folder, with the files that it names."""

import filecmp
import itertools
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from engine.components import MeshRef
from engine.core import paths
from engine.core.errors import BadFileError
from engine.resources.shader_file import ShaderFile
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.files.kinds import kind_of
from engine.sandbox.files.listing import game_folder_of


def offer_to_copy(
    state: EditorState,
    files: FileCommands,
    chosen: list[Path],
    use: Callable[[Path], object],
    folder: Path | None = None,
) -> None:
    """Call `use` with each file. If some are outside the game, first ask whether to copy them."""
    game = game_folder_of(files.path or state.level.file)
    folder, homes = folder or game, [it.resolve() for it in (game, files.folder)]
    outside = [
        path
        for path in chosen
        if os.path.isfile(path)  # noqa: PTH113
        and not any(it.is_relative_to(home) for home in homes for it in (path, path.resolve()))
    ]

    def use_all(*, copies: bool) -> None:
        for path in chosen:
            with state.showing_errors():
                use(copy_into(folder, path) if copies and path in outside else path)

    if not outside:
        use_all(copies=False)
        return
    what = outside[0].name + f", with {len(outside) - 1} more," * (len(outside) > 1)
    text = f"{what} is outside the game's folder, so the game would ship without it. "
    answers = {
        "Copy": lambda: use_all(copies=True),
        "Use in place": lambda: use_all(copies=False),
        "Cancel": lambda: None,
    }
    files.ask("Copy into the game?", f"{text}Copy it into {folder}?", answers)


def copy_into(folder: Path, file: Path) -> Path:
    """Return the copy of a file. Nothing is overwritten, and an equal copy is used again.

    A file that names others, such as a model's textures, goes with them into a folder of its name.
    """
    files = _with_what_it_names(file)
    top = Path(os.path.commonpath([it.parent for it in files]))
    for number in itertools.count(1):
        stem = file.stem + f" {number}" * (number > 1)
        is_alone = len(files) == 1
        place = folder / (stem + file.suffix * is_alone)
        copies = {it: place if is_alone else place / it.relative_to(top) for it in files}
        if not os.path.lexists(place):
            _copy(copies, place)
            break
        if all(copy.is_file() and filecmp.cmp(it, copy, False) for it, copy in copies.items()):
            break
    return copies[file]


def _with_what_it_names(file: Path) -> list[Path]:
    with paths.recording_reads() as read:
        if kind_of(file) in ("model", "scene"):
            MeshRef(file)
        elif kind_of(file) == "shader":
            ShaderFile(file)
        else:
            paths.require_file(file, "file")
    named = (it for it in read if it.is_file() and not it.is_relative_to(paths.SHADERS))
    return [file, *(it for it in named if not it.samefile(file))]


def _copy(copies: dict[Path, Path], place: Path) -> None:
    try:
        for source, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    except OSError as error:
        if place.is_dir():
            shutil.rmtree(place, ignore_errors=True)
        elif place.is_file():
            place.unlink()
        raise BadFileError(f"{place} could not be written: {error.strerror or error}") from None
