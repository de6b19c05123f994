"""The values of fields that are no plain JSON: files, meshes and pictures."""

import base64
import inspect
import io
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from engine.components import MeshRef, Record
from engine.components.fields import ResourceField
from engine.errors import unknown
from engine.loaders.reading import blame
from engine.loaders.scene_format import Fields, MeshEntry, SceneFile
from engine.loaders.writing import written_from
from engine.resources.mesh import Mesh
from engine.resources.model import SUFFIXES
from engine.resources.picture import Picture, decode
from engine.resources.texture_map import TextureMap

_MAP_KEYS = list(inspect.signature(TextureMap).parameters)


class ValueReader:
    def __init__(self, file: SceneFile, folder: Path) -> None:
        self._folder = folder
        self._embedded: dict[str, list[Any]] = {"meshes": [], "images": []}
        for index, mesh in enumerate(file.meshes):
            with blame(f"meshes[{index}]"):
                self._embedded["meshes"].append(Mesh(**msgspec.structs.asdict(mesh)))
        for index, data in enumerate(file.images):
            with blame(f"images[{index}]"):
                self._embedded["images"].append(decode(data))

    def read(self, kind: type[Record], fields: Fields) -> Fields:
        """The fields as a script would write them."""
        values = dict(fields)
        for name, value in fields.items():
            field = kind._fields.get(name)
            if field and isinstance(value, list) and any(type(part) is bool for part in value):
                raise field.refusal(value)
            if not isinstance(field, ResourceField):
                continue
            if isinstance(value, dict) and "image" in value:
                with blame(field.label):
                    image = self._source(value["image"], "images", "image")
                    if strays := sorted(value.keys() - _MAP_KEYS):
                        raise ValueError(unknown("key", strays[0], _MAP_KEYS))
                    values[name] = TextureMap(**value | {"image": image})
            else:
                among = "meshes" if kind is MeshRef else "images"
                values[name] = self._source(value, among, field.label)
        return values

    def _source(self, value: Any, among: str, label: str) -> Any:
        if type(value) is int:
            if not 0 <= value < len(self._embedded[among]):
                raise ValueError(f"{label} is {value}, but there is no {among}[{value}]")
            return self._embedded[among][value]
        if isinstance(value, str) and (among == "images" or value.lower().endswith(SUFFIXES)):
            return self._folder / value.replace("\\", "/")  # as typed on Windows
        return value


class ValueWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.meshes: dict[Mesh, int] = {}
        self._pictures: dict[Picture, int] = {}

    def plain(self, record: Record, name: str) -> object:
        field = record._fields[name]
        value = field.exact(record)
        if isinstance(value, Mesh):
            return self.meshes.setdefault(value, len(self.meshes))
        if isinstance(value, TextureMap):
            return {
                "image": self._source(value._path or value._binding.picture),
                **value._options(),
            }
        if isinstance(value, Image.Image) and isinstance(field, ResourceField):
            value = field.resource(record)  # as it was when assigned, which is what is drawn
        return self._source(value) if isinstance(value, Path | Picture) else value

    def embedded(self) -> dict[str, list[object]]:
        return {
            "meshes": [_mesh_entry(mesh) for mesh in self.meshes],
            "images": [_image_entry(picture) for picture in self._pictures],
        }

    def _source(self, source: Path | Picture) -> str | int:
        if isinstance(source, Picture):
            return self._pictures.setdefault(source, len(self._pictures))
        return written_from(self._folder, source)


def _mesh_entry(mesh: Mesh) -> dict[str, object]:
    entry: dict[str, object] = {}
    for name in MeshEntry.__struct_fields__:
        if isinstance(values := getattr(mesh, name), np.ndarray):
            # Through text, so that a 32-bit 0.1 is written as 0.1.
            entry[name] = (
                values if name == "indices" else values.astype(str).astype(float)
            ).tolist()
    return entry if mesh.mode == "triangles" else entry | {"mode": mesh.mode}


def _image_entry(picture: Picture) -> str:
    file = io.BytesIO()
    Image.fromarray(picture.pixels).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
