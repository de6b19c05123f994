"""Reads and writes the values of engine fields that are not plain JSON: files, meshes, images."""

import base64
import inspect
import io
import itertools
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from engine.components import MeshRef, Record
from engine.components.clip_library import LibraryField
from engine.components.fields import FileField, ResourceField
from engine.components.material_shader import ParamsField
from engine.components.model import PREFAB_SUFFIX, SUFFIXES
from engine.components.record import fields_of
from engine.core.errors import unknown
from engine.loaders.load_context import error_context
from engine.loaders.scene.document import StoredMap
from engine.loaders.scene.file_names import FileNames
from engine.loaders.scene.format import Fields, MeshEntry, SceneFile, TerrainEntry
from engine.loaders.scene.missing_files import excuse_file, excuse_model
from engine.resources.float_image import NPY_SIGNATURE, FloatImage, from_npy
from engine.resources.image_data import ImageData, decode
from engine.resources.mesh import Mesh
from engine.resources.render_texture import RenderTexture
from engine.resources.terrain import Terrain
from engine.resources.texture_map import TextureMap

_MODELS = (*SUFFIXES, PREFAB_SUFFIX)
_MAP_KEYS = list(inspect.signature(TextureMap).parameters)


class ValueReader:
    """Turns the names and numbers in one file's fields into paths, meshes, images and maps."""

    def __init__(self, file: SceneFile, names: FileNames) -> None:
        self._names, self._rows = names, file.entities
        self._models: set[str] = set()  # the names that have been read
        self._maps: dict[object, TextureMap | RenderTexture] = {}  # by "$id"
        self._embedded: dict[str, list[Any]] = {"meshes": [], "images": []}
        for index, mesh in enumerate(file.meshes):
            with error_context(f"meshes[{index}]"):
                self._embedded["meshes"].append(_mesh_of(mesh))
        for index, data in enumerate(file.images):
            with error_context(f"images[{index}]"):
                self._embedded["images"].append(
                    from_npy(data) if data.startswith(NPY_SIGNATURE) else decode(data)
                )

    def read(self, kind: type[Record], fields: Fields) -> Fields:
        """Return the fields as a script would give them."""
        values = dict(fields)
        for name, value in fields.items():
            field = fields_of(kind).get(name)
            if field and isinstance(value, list) and any(type(part) is bool for part in value):
                raise field.refusal(value)
            if isinstance(field, ParamsField) and isinstance(value, dict):
                values[name] = {
                    key: self._param(it, f"the param {key}") for key, it in value.items()
                }
            if not isinstance(field, ResourceField):
                continue
            if isinstance(field, LibraryField):
                files = value if isinstance(value, list) else [value]
                if not all(isinstance(it, str) for it in files):
                    raise field.refusal(value)
                values[name] = [self._names.file_to_read(it, image=False) for it in files]
            elif isinstance(value, dict) and ("image" in value or "$ref" in value):
                with error_context(field.label):
                    values[name] = self._map(dict(value))
            else:
                among = "meshes" if kind is MeshRef else "images"
                values[name] = self._source(value, among, field.label, image=_is_image(field))
        return values

    def _param(self, value: object, label: str) -> object:
        if isinstance(value, dict) and "image" in value:
            with error_context(label):
                return self._map(dict(value))
        is_map = isinstance(value, str | dict)  # a number is itself here, and no embedded image
        return self._source(value, "images", label, image=True) if is_map else value

    def _map(self, keys: Fields) -> TextureMap | RenderTexture:
        if "$ref" in keys:
            if keys["$ref"] not in self._maps:
                raise ValueError(f'no earlier map has the "$id" {keys["$ref"]!r}')
            return self._maps[keys["$ref"]]
        shared_as = keys.pop("$id", None)
        keys["image"] = self._source(keys["image"], "images", "image", image=True)
        if strays := sorted(keys.keys() - _MAP_KEYS):
            raise ValueError(unknown("key", strays[0], _MAP_KEYS))
        self._maps[shared_as] = texture = TextureMap(**keys)
        return texture

    def _render_texture(self, keys: Fields) -> RenderTexture:
        if strays := sorted(keys.keys() - {"size", "$id"}):
            raise ValueError(unknown("key", strays[0], ["size", "$id"]))
        self._maps[keys.get("$id")] = texture = RenderTexture(keys["size"])
        return texture

    def _source(self, value: Any, among: str, label: str, *, image: bool) -> Any:
        if image and isinstance(value, dict) and ("size" in value or "$ref" in value):
            with error_context(label):
                return self._map(value) if "$ref" in value else self._render_texture(value)
        if type(value) is int:
            if not 0 <= value < len(self._embedded[among]):
                raise ValueError(f"{label} is {value}, but there is no {among}[{value}]")
            return self._embedded[among][value]
        # By the suffix, as a MeshRef decides: it takes "a.glb/" for a model too.
        if isinstance(value, str) and (among == "images" or Path(value).suffix.lower() in _MODELS):
            path = self._names.file_to_read(value, image=image)
            if among == "images":
                excuse_file(path)
            elif value not in self._models:
                self._models.add(value)
                excuse_model(path, value, self._rows)
            return path
        return value


class ValueWriter:
    """Turns paths, meshes, images and maps into JSON, and gathers those that must be embedded."""

    def __init__(self, names: FileNames) -> None:
        self._names = names
        self.meshes: dict[Mesh, int] = {}
        self.functions: set[str] = set()  # the fields that were left out because they hold one
        self._images: dict[ImageData, int] = {}
        self._maps: dict[int, tuple[StoredMap, Fields]] = {}
        self._render_textures: dict[RenderTexture, Fields] = {}
        self._map_ids = itertools.count(1)

    def write(self, kind: type[Record], fields: Fields) -> Fields:
        """Return the fields of a document as JSON."""
        written: Fields = {}
        for name, value in fields.items():
            if isinstance(field := fields_of(kind)[name], ParamsField):
                written[name] = {key: self._param(it) for key, it in value.items()}
            elif callable(value):
                self.functions.add(field.label)
            elif isinstance(field, LibraryField):
                written[name] = [self._plain(file, image=False) for file in value]
            else:
                written[name] = self._plain(value, _is_image(field))
        return written

    def embedded(self) -> dict[str, list[object]]:
        """Return the file's "meshes" and "images" tables."""
        return {
            "meshes": [_mesh_entry(mesh) for mesh in self.meshes],
            "images": [_image_entry(image) for image in self._images],
        }

    def _param(self, value: object) -> object:
        plain = self._plain(value, image=True)
        return {"image": plain} if isinstance(value, ImageData) else plain

    def _plain(self, value: object, image: bool) -> object:
        if isinstance(value, Mesh):
            return self.meshes.setdefault(value, len(self.meshes))
        if isinstance(value, ImageData):
            return self._images.setdefault(value, len(self._images))
        if isinstance(value, StoredMap):
            return self._map(value)
        if isinstance(value, RenderTexture):
            return self._render_texture(value)
        return self._names.name_to_write(value, image=image) if isinstance(value, Path) else value

    def _map(self, stored: StoredMap) -> Fields:
        """Return a TextureMap's arguments, or a reference if another field has the same map."""
        first, written = self._maps.get(stored.serial, (None, {}))
        if first == stored:
            return {"$ref": written.setdefault("$id", next(self._map_ids))}
        written = {"image": self._plain(stored.image, image=True), **stored.options}
        self._maps[stored.serial] = stored, written
        return written

    def _render_texture(self, texture: RenderTexture) -> Fields:
        """Return a RenderTexture's size, or a reference if another field has the same one."""
        if written := self._render_textures.get(texture):
            return {"$ref": written.setdefault("$id", next(self._map_ids))}
        return self._render_textures.setdefault(texture, {"size": texture.size})


def _is_image(field: object) -> bool:
    return isinstance(field, ResourceField) and not (
        isinstance(field, FileField) or field is fields_of(MeshRef)["mesh"]
    )


def _mesh_of(entry: MeshEntry) -> Mesh:
    arguments = msgspec.structs.asdict(entry)
    if not (terrain := arguments.pop("terrain")):
        if entry.positions is None:
            raise ValueError("a mesh needs `positions`, or a `terrain`")
        return Mesh(**arguments)
    if entry != MeshEntry(terrain=terrain):
        raise ValueError("a `terrain` makes its own vertices, so the mesh can have no other key")
    if terrain.columns < 1 or len(terrain.heights) % (4 * terrain.columns):
        raise ValueError(f"a terrain's heights must be rows of {terrain.columns} 32-bit floats")
    return Terrain(np.frombuffer(terrain.heights, "<f4").reshape(-1, terrain.columns), terrain.size)


def _mesh_entry(mesh: Mesh) -> dict[str, object]:
    if isinstance(mesh, Terrain):
        heights = mesh.heights.astype("<f4").tobytes()
        terrain = TerrainEntry(mesh.size, mesh.heights.shape[1], heights)
        return {"terrain": msgspec.to_builtins(terrain)}
    entry: dict[str, object] = {}
    for name in MeshEntry.__struct_fields__:
        if isinstance(values := getattr(mesh, name, None), np.ndarray):
            # Through text, so that a 32-bit 0.1 is written as 0.1.
            entry[name] = (
                values if name == "indices" else values.astype(str).astype(float)
            ).tolist()
    return entry if mesh.mode == "triangles" else entry | {"mode": mesh.mode}


def _image_entry(image: ImageData) -> str:
    if isinstance(image, FloatImage):
        return base64.b64encode(image.to_npy()).decode()
    file = io.BytesIO()
    Image.fromarray(image.pixels).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
