"""Reads model files, and caches each for as long as something uses it."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from engine.components.model import PREFAB_SUFFIX, Model, Prefab
from engine.core import limits
from engine.core.errors import BadFileError, GloamWarning
from engine.core.paths import game_folder, record_read, recording_reads, require_file, version_of
from engine.core.progress import Progress
from engine.loaders.confinement import Confinement
from engine.loaders.gltf import read_gltf
from engine.loaders.load_context import LoadContext, error_context
from engine.loaders.obj import read_obj
from engine.loaders.scene.registry import current_registry
from engine.resources.stand_ins import stand_in_for

_in_use: "WeakValueDictionary[Path, Model]" = WeakValueDictionary()
_being_read: list[Path] = []
_nested_reads = 0  # of prefabs, since the outermost file began


def read_model(path: Path) -> Model:
    """Return the model in a file. It is read again if any of its files has changed."""
    if isinstance(stand_in := stand_in_for(path), Model):
        return stand_in
    require_file(path, "scene" if path.suffix.lower() == PREFAB_SUFFIX else "model")
    version, model = version_of(path), _in_use.get(path)
    if isinstance(model, Prefab) and model.registry is not current_registry():
        model = None
    if model and all(version_of(file) == known for file, known in model.sources.items()):
        record_read(*model.sources)
        return model
    read = _reader_of(path)
    # Silence numpy's warnings: the readers check for invalid numbers and report where they are.
    with Progress(path.name) as progress, error_context(str(path)), np.errstate(all="ignore"):
        context = LoadContext(path, Confinement(path, game_folder()), progress.report)
        with recording_reads() as files, _refusing_cycles(path):
            model = read(context)
    model.sources = {**files, path: version}
    for message in context.warnings:
        warnings.warn(f"{path}: {message}", GloamWarning, stacklevel=2)
    _in_use[path] = model
    return model


@contextlib.contextmanager
def _refusing_cycles(path: Path) -> Iterator[None]:
    """Raise if a file is being read already, as a prefab that holds itself would be."""
    global _nested_reads
    if (real := path.resolve()) in _being_read:
        loop = " -> ".join(it.name for it in (*_being_read[_being_read.index(real) :], real))
        raise BadFileError(f"prefabs form a cycle: {loop}")
    limits.PREFAB_DEPTH.check(len(_being_read))
    # Links can give one file ever more names, under each of which it would be read again.
    _nested_reads = (_nested_reads + (path.suffix.lower() == PREFAB_SUFFIX)) if _being_read else 0
    limits.PREFAB_FILES.check(_nested_reads, _being_read[0].name if _being_read else "it")
    _being_read.append(real)
    try:
        yield
    finally:
        _being_read.pop()


def _reader_of(path: Path) -> Callable[[LoadContext], Model]:
    """Return the reader for a file's suffix. The less common ones are imported on first use."""
    match path.suffix.lower():
        case ".obj":
            return read_obj
        case ".json":
            from engine.loaders.scene.prefab import read_prefab

            return read_prefab
        case ".fbx":
            from engine.loaders.fbx import read_fbx

            return read_fbx
        case ".ply":
            from engine.loaders.ply import read_ply

            return read_ply
        case ".stl":
            from engine.loaders.stl import read_stl

            return read_stl
    return read_gltf
