"""Copies a file into the game's folder, with the files that it names."""

import filecmp
import itertools
import os
import shutil
from pathlib import Path

from engine.components import MeshRef
from engine.core import paths
from engine.core.errors import BadFileError
from engine.resources.shader_file import ShaderFile
from engine.sandbox.files.kinds import kind_of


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
