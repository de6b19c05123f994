"""Loading a scene file. All of it is checked before the world is touched."""

import collections
import functools
import graphlib
import json
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import esper
import msgspec

from engine import limits
from engine.components import (
    LightComponent,
    MeshRef,
    Record,
    Transform,
)
from engine.components.transform import NO_PARENT, transform_of
from engine.errors import closest, unknown
from engine.loaders.entity_fields import relinked
from engine.loaders.reading import blame
from engine.loaders.scene_format import (
    COMPONENTS_BY_NAME,
    PART_KEYS,
    VERSION,
    Fields,
    SceneFile,
    SceneId,
)
from engine.loaders.scene_parts import Labels, Patch
from engine.loaders.scene_values import ValueReader
from engine.loaders.user_components import Registry, decoded
from engine.paths import link_target
from engine.resources.model import TOP, Model
from engine.saved_state import EntityRef, Resumable
from engine.settings import Settings
from engine.world import instances


def load_scene(
    path: Path, settings: Settings, registry: Registry, systems: dict[str, Resumable[Any]]
) -> dict[str, int]:
    """Add the file's entities to the world and apply its settings. Returns entities by id."""
    with blame(str(path)):
        reader = _Reader(file := _parse(path), link_target(path).parent, registry)

    settings._adopt(reader.settings)
    entities: list[int] = []
    for entry in reader.entries:
        entities.append(_entity_for(entry, entities))
    for entity, entry in zip(entities, reader.entries, strict=True):
        if entry.is_reparented and (transform := transform_of(entity)):
            parent = NO_PARENT if entry.parent is None else entities[reader.index_of[entry.parent]]
            Transform._table.write("parent", transform._row, parent)
        for kind, fields in entry.own.items():
            linked = relinked(kind, fields, lambda name: entities[reader.index_of[name]])
            esper.add_component(entity, decoded(kind, linked, path.parent))
        if entry.patch and entry.patch.deleted:
            esper.delete_entity(entity)
    ids = {name: entities[index] for name, index in reader.index_of.items()}
    for name, state in file.state.items():
        kind = systems[name].state_type
        systems[name].restore(
            msgspec.convert(state, kind, dec_hook=lambda _, it: EntityRef(ids[it]))
        )
    return ids


@dataclass
class _Entry:
    id: str | None = None
    components: dict[type[Record], Record] = field(default_factory=dict)
    own: dict[type, Fields] = field(default_factory=dict)  # the game's components
    parent: str | None = None
    is_reparented: bool = False
    patch: Patch | None = None  # for a part of the model of entry `root`
    root: int = 0

    @property
    def model(self) -> Model | None:
        reference = self.components.get(MeshRef)
        return reference._model() if isinstance(reference, MeshRef) else None

    @property
    def has_transform(self) -> bool:
        if self.patch:
            return self.patch.changes.get(Transform, True) is not None
        return Transform in self.components or self.model is not None


def _entity_for(entry: _Entry, earlier: list[int]) -> int:
    if entry.patch:
        instance = instances.instance_of(earlier[entry.root])
        assert instance is not None
        entity = int(instance.entities[entry.patch.number])
        entry.patch.apply(entity)
    else:
        entity = esper.create_entity(*entry.components.values())
    if entry.id is not None:
        esper.add_component(entity, SceneId(entry.id))
    if entry.model:
        instances.follow(entity)
    return entity


def _parse(path: Path) -> SceneFile:
    limits.TEXT_FILE.check(path.stat().st_size)
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: {_cause(error)}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not UTF-8: save the file as UTF-8") from None
    except RecursionError:
        raise ValueError("its brackets are nested too deeply for a scene") from None
    # Before the rest: a later version's keys would only be reported as unknown.
    version = document.get("version", VERSION) if isinstance(document, dict) else VERSION
    if isinstance(version, int) and not 1 <= version <= VERSION:
        remedy = "update Gloam" if version > VERSION else f'write "version": {VERSION}'
        raise ValueError(f"it is version {version}, and this Gloam reads {VERSION}: {remedy}")
    return msgspec.convert(document, SceneFile)


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 20]
    # Python 3.13 points at the comma, and earlier ones at the bracket.
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no comma after the last item"
    if after.startswith(("/", "#")):
        return "JSON allows no comments"
    return f"{error.msg}, but found {after!r}" if after else "the file ends too soon"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        [(key, _)] = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} stands twice in the object with {', '.join(merged)}")
    return merged


def _fields(component: str, value: object) -> Fields:
    if not isinstance(value, dict):
        found = textwrap.shorten(json.dumps(value), 80)
        raise ValueError(f"{component} must be an object, such as {{}}, not {found}")
    return value


class _Reader:
    """The file's components, built but in no world yet."""

    def __init__(self, file: SceneFile, folder: Path, registry: Registry) -> None:
        limits.ENTITIES.check(len(file.entities))
        self._values, self._registry = ValueReader(file, folder), registry
        self._parts: dict[tuple[int, int], int] = {}  # entries, by their root's and their number
        self._labels = functools.cache(Labels)
        self.entries: list[_Entry] = []
        self.index_of: dict[str, int] = {}
        with blame("settings"):
            self.settings = Settings(**self._values.read(Settings, file.settings))
        for index, keys in enumerate(file.entities):
            with blame(f"entities[{index}]"):
                self.entries.append(self._entry(index, keys))
        self._check_parents()
        self._check_demands()
        for index, entry in enumerate(self.entries):
            for kind, fields in entry.own.items():
                with blame(f"entities[{index}]"):
                    decoded(kind, relinked(kind, fields, self._index), folder)

    def _entry(self, index: int, keys: dict[str, Any]) -> _Entry:
        is_part = not keys.keys().isdisjoint(PART_KEYS)
        entry = self._part_entry(index, keys) if is_part else _Entry()
        for key, value in keys.items():
            if key == "id":
                if not isinstance(value, str):
                    raise ValueError(f"id must be text in quotes, not {value!r}")
                if self.index_of.setdefault(value, index) != index:
                    raise ValueError(
                        f"entities[{self.index_of[value]}] has the id {value!r} already"
                    )
                entry.id = value
            elif key in COMPONENTS_BY_NAME:
                self._add(entry, COMPONENTS_BY_NAME[key], value)
            elif key in self._registry:
                entry.own[self._registry[key]] = _fields(key, value)
            elif key not in PART_KEYS:
                known = ["id", *COMPONENTS_BY_NAME, *self._registry, *PART_KEYS]
                advice = "" if closest(key, known) else ". A game's own needs app.register first"
                raise ValueError(unknown("component", key, known) + advice)
        return entry

    def _part_entry(self, index: int, keys: dict[str, Any]) -> _Entry:
        name, deleted = keys.get("part_of"), keys.get("deleted", False)
        root = self.index_of.get(name) if isinstance(name, str) else None
        if root is None or not (model := self.entries[root].model):
            raise ValueError(
                f"part_of must be the id of an earlier entity with a model, not {name!r}"
            )
        if not isinstance(deleted, bool):
            raise ValueError(f"deleted must be true or false, not {deleted!r}")
        number = self._labels(model).number(keys.get("part"))
        if (first := self._parts.setdefault((root, number), index)) != index:
            raise ValueError(f"entities[{first}] is that part already")
        return _Entry(patch=Patch(model, number, deleted), root=root)

    def _add(self, entry: _Entry, kind: type[Record], fields: object) -> None:
        if fields is None and entry.patch:
            entry.patch.changes[kind] = None
            return
        fields = _fields(kind.__name__, fields)
        if kind is Transform and "parent" in fields:
            entry.parent, entry.is_reparented = fields.pop("parent"), True
            if not isinstance(entry.parent, str | None):
                raise ValueError(
                    f"Transform.parent must be another entity's id, not {entry.parent!r}"
                )
        values = self._values.read(kind, fields)
        component = kind(**values)
        entry.components[kind] = (
            entry.patch.change(kind, component, values) if entry.patch else component
        )

    def _check_demands(self) -> None:
        models = collections.Counter(filter(None, (entry.model for entry in self.entries)))
        entities = len(self.entries)
        lights = sum(LightComponent in entry.components for entry in self.entries)
        for model, uses in models.items():
            entities += uses * len(model.parts)
            lights += uses * sum(part.get(LightComponent) is not None for part in model.parts)
        limits.ENTITIES.check(entities, "with its models, it")
        limits.LIGHTS.check(lights)

    def _check_parents(self) -> None:
        graph: dict[int, list[int]] = {}
        for index, entry in enumerate(self.entries):
            if entry.parent is not None:
                with blame(f"entities[{index}]: Transform.parent"):
                    graph[index] = [self._placed(entry.parent)]
            elif entry.patch and not entry.is_reparented:
                above = entry.patch.model.parts[entry.patch.number].parent
                while above != TOP and (entry.root, above) not in self._parts:
                    above = entry.patch.model.parts[above].parent
                graph[index] = [self._parts.get((entry.root, above), entry.root)]
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            loop = " -> ".join(self.entries[at].id or f"entities[{at}]" for at in error.args[1])
            raise ValueError(f"parents form a cycle: {loop}") from None

    def _index(self, name: object) -> int:
        if not isinstance(name, str):
            raise ValueError(f"an entity is named by its id, in quotes, not {name!r}")
        if name not in self.index_of:
            known = list(self.index_of)[:1000]
            raise ValueError(unknown("id", name, known) if known else "no entity has an id")
        return self.index_of[name]

    def _placed(self, name: str) -> int:
        entry = self.entries[self._index(name)]
        if entry.patch and entry.patch.deleted:
            raise ValueError(f"{name!r} is deleted, and would take its children with it")
        if not entry.has_transform:
            raise ValueError(f"{name!r} has no Transform")
        return self.index_of[name]
