"""Reads model files, and caches each for as long as something uses it."""

import warnings
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from engine.components.model import Model
from engine.core.errors import GloamWarning
from engine.core.paths import game_folder, record_read, recording_reads, require_file, version_of
from engine.core.progress import Progress
from engine.loaders.confinement import Confinement
from engine.loaders.gltf import read_gltf
from engine.loaders.load_context import LoadContext, error_context
from engine.loaders.obj import read_obj

_in_use: "WeakValueDictionary[Path, Model]" = WeakValueDictionary()


def read_model(path: Path) -> Model:
    """Return the model in a glTF or OBJ file. It is read again if any of its files has changed."""
    require_file(path, "model")
    version, model = version_of(path), _in_use.get(path)
    if model and all(version_of(file) == known for file, known in model.sources.items()):
        record_read(*model.sources)
        return model
    read = read_obj if path.suffix.lower() == ".obj" else read_gltf
    # Silence numpy's warnings: the readers check for invalid numbers and report where they are.
    with Progress(path.name) as progress, error_context(str(path)), np.errstate(all="ignore"):
        context = LoadContext(path, Confinement(path, game_folder()), progress.report)
        with recording_reads() as files:
            model = read(context)
    model.sources = {**files, path: version}
    for message in context.warnings:
        warnings.warn(f"{path}: {message}", GloamWarning, stacklevel=2)
    _in_use[path] = model
    return model
