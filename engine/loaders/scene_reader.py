"""Loading a scene file. All of it is checked before the world is touched."""

import collections
import contextlib
import graphlib
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import esper
import msgspec

from engine.components import Record, Transform
from engine.components.fields import Map, ResourceField
from engine.errors import BadFileError, GloamError, unknown
from engine.loaders.scene_format import COMPONENTS_BY_NAME, VERSION, Fields, SceneFile, SceneId
from engine.resources.mesh import Mesh
from engine.resources.picture import decode
from engine.settings import Settings

_Built = TypeVar("_Built", bound=Record)


def load_scene(path: Path, settings: Settings) -> dict[str, int]:
    """Add the file's entities to the world and apply its settings. Returns entities by id."""
    with _blame(str(path)):
        reader = _Reader(_parse(path), path.parent)
    for name, value in reader.settings._changed().items():
        setattr(settings, name, value)
    entities = [esper.create_entity(*components) for components in reader.entities]
    for transform, parent in reader.links.values():
        Transform._table.write("parent", transform._row, entities[reader.index_of[parent]])
    return {name: entities[index] for name, index in reader.index_of.items()}


@contextlib.contextmanager
def _blame(place: str) -> Iterator[None]:
    """Put the place in front of the message of whatever goes wrong."""
    try:
        yield
    except (GloamError, ValueError, TypeError, OSError) as error:
        raise BadFileError(f"{place}: {error}") from None


def _parse(path: Path) -> SceneFile:
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        after_comma = error.doc[: error.pos].rstrip().endswith(",")
        closes = error.doc[error.pos : error.pos + 1] in ("]", "}")
        cause = "JSON allows no comma after the last item" if after_comma and closes else error.msg
        raise ValueError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not UTF-8: save the file as UTF-8") from None
    except RecursionError:
        raise ValueError("its brackets are nested too deeply for a scene") from None
    # Before the rest: a later version's keys would only be reported as unknown.
    version = document.get("version", VERSION) if isinstance(document, dict) else VERSION
    if isinstance(version, int) and version != VERSION:
        remedy = "update Gloam" if version > VERSION else f'write "version": {VERSION}'
        raise ValueError(f"it is version {version}, and this Gloam reads {VERSION}: {remedy}")
    return msgspec.convert(document, SceneFile)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        [(key, _)] = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} stands twice in the object with {', '.join(merged)}")
    return merged


class _Reader:
    """The file's components, built but in no world yet."""

    def __init__(self, file: SceneFile, folder: Path) -> None:
        self._folder = folder
        self._meshes, self._images = [], []
        self.entities: list[list[object]] = []
        self.index_of: dict[str, int] = {}
        self.links: dict[int, tuple[Transform, str]] = {}  # by the child's index
        for index, mesh in enumerate(file.meshes):
            with _blame(f"meshes[{index}]"):
                self._meshes.append(Mesh(**msgspec.structs.asdict(mesh)))
        for index, data in enumerate(file.images):
            with _blame(f"images[{index}]"):
                self._images.append(decode(io.BytesIO(data)))
        with _blame("settings"):
            self.settings = self._build(Settings, file.settings)
        for index, entry in enumerate(file.entities):
            with _blame(f"entities[{index}]"):
                self.entities.append([self._part(index, *item) for item in entry.items()])
        self._check_parents()

    def _part(self, index: int, key: str, value: object) -> object:
        if key == "id":
            if not isinstance(value, str):
                raise ValueError(f"id must be text in quotes, not {value!r}")
            if self.index_of.setdefault(value, index) != index:
                raise ValueError(f"entities[{self.index_of[value]}] has the id {value!r} already")
            return SceneId(value)
        if key not in COMPONENTS_BY_NAME:
            raise ValueError(unknown("component", key, ["id", *COMPONENTS_BY_NAME]))
        if not isinstance(value, dict):
            raise ValueError(f"{key} must be an object, such as {{}}, not {json.dumps(value)}")
        if key != "Transform" or value.get("parent") is None:
            return self._build(COMPONENTS_BY_NAME[key], value)
        parent = value.pop("parent")
        if not isinstance(parent, str):
            raise ValueError(f"Transform.parent must be another entity's id, not {parent!r}")
        self.links[index] = self._build(Transform, value), parent
        return self.links[index][0]

    def _build(self, kind: type[_Built], fields: Fields) -> _Built:
        values = dict(fields)
        for name, value in fields.items():
            field = kind._fields.get(name)
            if field and isinstance(value, list) and any(type(part) is bool for part in value):
                raise field.refusal(value)
            if isinstance(field, Map) and isinstance(value, str):
                values[name] = self._folder / value.replace("\\", "/")  # as typed on Windows
            elif isinstance(field, ResourceField) and type(value) is int:
                is_map = isinstance(field, Map)
                embedded = self._images if is_map else self._meshes
                if not 0 <= value < len(embedded):
                    what = "images" if is_map else "meshes"
                    raise ValueError(f"{field.label} is {value}, but there is no {what}[{value}]")
                values[name] = embedded[value]
        return kind(**values)

    def _check_parents(self) -> None:
        for child, (_, parent) in self.links.items():
            with _blame(f"entities[{child}]: Transform.parent"):
                if parent not in self.index_of:
                    known = list(self.index_of)[:1000]
                    raise ValueError(
                        unknown("id", parent, known) if known else "no entity has an id"
                    )
                if not any(isinstance(c, Transform) for c in self.entities[self.index_of[parent]]):
                    raise ValueError(f"{parent!r} has no Transform")
        graph = {child: [self.index_of[parent]] for child, (_, parent) in self.links.items()}
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            loop = " -> ".join(self.links[index][1] for index in error.args[1])
            raise ValueError(f"parents form a cycle: {loop}") from None
