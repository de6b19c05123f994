"""Defines the field that holds the files whose clips an Animator may play."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from engine.components import model
from engine.components.fields import ResourceField
from engine.components.model import Model
from engine.core.errors import BadFileError
from engine.core.paths import PathLike, from_caller
from engine.resources.resource import Resource

_SUFFIXES = (".glb", ".gltf", ".fbx")


class ClipLibrary(Resource):
    """Holds some models for their clips. `names` has the model and the clip behind each name."""

    def __init__(self, models: tuple[Model, ...]) -> None:
        super().__init__()
        self.models = models
        self.names: dict[str, tuple[Model, str]] = {}
        for source in models:
            if not source.clips.lengths:
                raise BadFileError(f"{source.path} has no clips for an Animator's library")
            for clip in source.clips.lengths:
                self.names.setdefault(clip, (source, clip))
                self.names.setdefault(f"{source.path.stem}/{clip}", (source, clip))
        for source in models:  # exporters often give every file's clip the same name
            if len(filled := source.clips.with_curves()) == 1:
                self.names.setdefault(source.path.stem, (source, filled[0]))


# Animators with the same files share one, and so are posed together.
_in_use: "WeakValueDictionary[tuple[Model, ...], ClipLibrary]" = WeakValueDictionary()


class LibraryField(ResourceField[tuple[Path, ...], PathLike | Iterable[PathLike]]):
    """Holds the paths of some models, and their `ClipLibrary`."""

    rule = f"a list of {' or '.join(_SUFFIXES)} files"

    def fetch(self, value: Any) -> tuple[tuple[Path, ...], ClipLibrary | None]:
        try:
            names = [value] if isinstance(value, str | os.PathLike) else list(value)
            is_valid = all(Path(name).suffix.lower() in _SUFFIXES for name in names)
        except TypeError:
            raise self.refusal(value) from None
        if not is_valid:
            raise self.refusal(value)
        paths = tuple(from_caller(name) for name in names)
        if not (models := tuple(model.read(path) for path in paths)):
            return (), None
        return paths, _in_use.get(models) or _in_use.setdefault(models, ClipLibrary(models))
