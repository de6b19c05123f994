"""Lets the editor open a scene whose files are missing, and save it with nothing lost."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from engine.components import Name, Transform
from engine.components.model import TOP, Model, Part
from engine.core.errors import BadFileError
from engine.loaders.scene.registry import Registry
from engine.resources.image_data import ImageData
from engine.resources.resource import Resource

_MAGENTA = 255, 0, 255
_excusing: list[tuple[dict[Path, Resource], dict[Path, None]]] = []


@dataclass(eq=False, repr=False, kw_only=True)
class MissingModel(Model):
    """Has an empty part for each that a scene changes, so that those changes are kept."""

    numbers: dict[str, int]  # of the parts, by their labels' JSON


class MissingLabels:
    """Gives back the labels that a missing model's parts were read with."""

    def __init__(self, model: MissingModel) -> None:
        self._numbers, self._labels = model.numbers, list(model.numbers)

    def of(self, number: int) -> object:
        return json.loads(self._labels[number])

    def find(self, label: object) -> int | None:
        return self._numbers.get(json.dumps(label))


@contextlib.contextmanager
def excusing(registry: Registry) -> Iterator[dict[Path, None]]:
    """In the editor, give stand-ins to the missing files that are named, and yield those files."""
    missing: dict[Path, None] = {}
    _excusing[:] = [(registry.stand_ins, missing)] * registry.keeps_unknown
    try:
        yield missing
    except BadFileError as error:
        if not missing:
            raise
        raise BadFileError(f"{error}. Also, {next(iter(missing))} is missing") from None
    finally:
        _excusing.clear()


def excuse_file(path: Path) -> None:
    """Give an image, a sound or a font a stand-in, if it is missing and may be."""
    for stand_ins, missing in _excusing:
        if path not in missing and not os.path.lexists(path):
            missing[path] = None
            stand_ins.setdefault(path, ImageData(Image.new("RGB", (2, 1), _MAGENTA)))


def excuse_model(path: Path, name: str, rows: list[dict[str, Any]]) -> None:
    """Do as `excuse_file` for a model, which has this `name` in a scene's `rows`."""
    for stand_ins, missing in _excusing:
        if os.path.lexists(path):
            return
        missing[path], known = None, stand_ins.get(path)
        numbers = dict(known.numbers) if isinstance(known, MissingModel) else {}
        roots = {str(it["id"]) for it in rows if "id" in it and _mesh_of(it) == name}
        for row in rows:
            if "part_of" in row and str(row["part_of"]) in roots:
                numbers.setdefault(json.dumps(row.get("part")), len(numbers))
        if not (isinstance(known, MissingModel) and known.numbers == numbers):
            parts = [Part(TOP, [Transform(), Name(str(json.loads(it)))]) for it in numbers]
            stand_ins[path] = MissingModel(path, parts, is_missing=True, numbers=numbers)


def _mesh_of(row: dict[str, Any]) -> object:
    fields = row.get("MeshRef")
    return fields.get("mesh") if isinstance(fields, dict) else None
