"""Reads model files, and caches each for as long as something uses it."""

import warnings
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from engine.components.model import Model
from engine.core.errors import GloamWarning
from engine.core.paths import game_folder, note, noting, require_file, version_of
from engine.core.progress import Progress
from engine.loaders.confinement import Confinement
from engine.loaders.gltf import read_gltf
from engine.loaders.obj import read_obj
from engine.loaders.reading import Reading, blame

_in_use: "WeakValueDictionary[Path, Model]" = WeakValueDictionary()


def read_model(path: Path) -> Model:
    """Return the model in a glTF or OBJ file. It is read again if any of its files has changed."""
    require_file(path, "model")
    version, model = version_of(path), _in_use.get(path)
    if model and all(version_of(file) == known for file, known in model.sources.items()):
        note(*model.sources)
        return model
    read = read_obj if path.suffix.lower() == ".obj" else read_gltf
    # Silence numpy's warnings: the readers check for invalid numbers and report where they are.
    with Progress(path.name) as progress, blame(str(path)), np.errstate(all="ignore"):
        reading = Reading(path, Confinement(path, game_folder()), progress.report)
        with noting() as files:
            model = read(reading)
    model.sources = {**files, path: version}
    for remark in reading.remarks:
        warnings.warn(f"{path}: {remark}", GloamWarning, stacklevel=2)
    _in_use[path] = model
    return model
