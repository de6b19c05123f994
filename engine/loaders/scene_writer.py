"""Saving the world as a scene file: one entity a line, and only what is not a default."""

import base64
import io
import itertools
import json
import os
import warnings
from pathlib import Path

import esper
from PIL import Image

from engine.components import COMPONENTS, Record, Transform
from engine.errors import BadFileError, GloamWarning
from engine.loaders.scene_format import VERSION, SceneId
from engine.resources.mesh import Mesh
from engine.resources.picture import Picture
from engine.settings import Settings
from engine.world import journal


def save_scene(path: Path, settings: Settings) -> None:
    if path.suffix.lower() != ".json":
        raise BadFileError(f"{path} cannot hold a scene: give the name the ending .json")
    writer = _Writer(path.parent)
    entities = [writer.entry(entity) for entity in esper.get_entities()]
    lists: dict[str, list[object]] = {
        "entities": [entry for entry in entities if entry],
        "meshes": [_mesh_entry(mesh) for mesh in writer.meshes],
        "images": [_image_entry(picture) for picture in writer.pictures],
    }
    lines = [f'  "version": {VERSION}', f'  "settings": {json.dumps(settings._changed())}']
    for key, items in lists.items():
        if items:
            rows = ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in items)
            lines.append(f'  "{key}": [\n{rows}\n  ]')
    _replace(path, "{\n" + ",\n".join(lines) + "\n}\n")
    if writer.left_out:
        names = ", ".join(sorted(writer.left_out))
        message = f"{path} is saved without {names}: a scene holds only the engine's own components"
        warnings.warn(message, GloamWarning, stacklevel=3)


class _Writer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.meshes: dict[Mesh, int] = {}
        self.pictures: dict[Picture, int] = {}
        self.left_out: set[str] = set()
        self._ids = _choose_ids()

    def entry(self, entity: int) -> dict[str, object]:
        parts = journal.components_of(entity).values()
        entry: dict[str, object] = {"id": self._ids[entity]} if entity in self._ids else {}
        for kind in COMPONENTS:
            for part in parts:
                if isinstance(part, kind):
                    values = part._changed().items()
                    entry[kind.__name__] = {name: self._plain(part, name, v) for name, v in values}
        self.left_out |= {type(p).__name__ for p in parts if type(p) not in (*COMPONENTS, SceneId)}
        return entry

    def _plain(self, component: Record, name: str, value: object) -> object:
        if name == "parent" and isinstance(value, int):
            return self._ids[value]
        if isinstance(value, Mesh):
            return self.meshes.setdefault(value, len(self.meshes))
        if isinstance(value, Image.Image):  # as it was when assigned, which is what is drawn
            picture = Picture.numbered(int(component._table.columns[name][component._row]))
            return self.pictures.setdefault(picture, len(self.pictures))
        if isinstance(value, Path):
            same_drive = value.drive == self._folder.drive
            return Path(os.path.relpath(value, self._folder) if same_drive else value).as_posix()
        return value


def _choose_ids() -> dict[int, str]:
    """The ids that entities were loaded with, and new ones for parents that have none."""
    owners: dict[str, int] = {}
    parents: dict[int, None] = {}
    for entity in esper.get_entities():
        for part in journal.components_of(entity).values():
            if isinstance(part, SceneId):
                owners.setdefault(part.name, entity)  # a scene may have been loaded twice
            elif isinstance(part, Transform) and part.parent is not None:
                parents[part.parent] = None
    ids = {entity: name for name, entity in owners.items()}
    unused = (name for n in itertools.count(1) if (name := f"parent-{n}") not in owners)
    return ids | {parent: next(unused) for parent in parents if parent not in ids}


def _mesh_entry(mesh: Mesh) -> dict[str, object]:
    # Through text, so that a 32-bit 0.1 is written as 0.1.
    arrays = {"positions": mesh.positions, "normals": mesh.normals, "uvs": mesh.uvs}
    entry: dict[str, object] = {k: v.astype(str).astype(float).tolist() for k, v in arrays.items()}
    return entry | {"indices": mesh.indices.tolist()}


def _image_entry(picture: Picture) -> str:
    file = io.BytesIO()
    Image.fromarray(picture.pixels).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _replace(path: Path, text: str) -> None:
    """Write beside the file and then swap, so that a failure leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise BadFileError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
