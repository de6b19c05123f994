"""A scene as plain data, apart from any world. Reading makes one, and writing takes one."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from PIL import Image
from pyglm import glm

from engine.components import Record, Transform
from engine.components.fields import ResourceField
from engine.components.material_shader import ParamsField
from engine.components.model import TOP, Model, Prefab
from engine.components.record import changed_values, fields_of
from engine.components.transform import Pose, child_pose
from engine.loaders.scene.document_index import DocumentIndex
from engine.loaders.scene.format import Fields
from engine.maths.arrays import Ints
from engine.resources.panorama import Panorama
from engine.resources.resource import serial_of
from engine.resources.texture_map import Picture, TextureMap, state_of
from engine.world.instances import instance_of, parent_from_prefab

POSE_FIELDS = ("position", "rotation", "scale")
_PLAIN = {bool, int, float, str, tuple}  # values that are stored as they are read


class StoredMap(NamedTuple):
    """A TextureMap as it was at one moment."""

    serial: int  # equal for the fields that share one map
    image: Path | Picture
    options: Fields


class ModelParts(NamedTuple):
    """The entities that one use of a model became."""

    model: Model
    entities: Ints


class PartOf(NamedTuple):
    """Which part of which use of a model an entity is."""

    root: int
    parts: ModelParts
    number: int


@dataclass(eq=False)
class Entry:
    """One entity of a scene."""

    id: str | None = None
    # The fields that are written. Entries that share a component share its dict. For a part,
    # these overrule the model's, and None removes the model's component.
    components: dict[type[Record], Fields | None] = field(default_factory=dict)
    # A part's components that are as in the model, so that other entries can share them.
    unchanged: dict[type[Record], Fields] = field(default_factory=dict)
    own: dict[type, object] = field(default_factory=dict)  # the game's components
    # For those of them that a prefab gives: which fields are written, or None if it is removed.
    overridden: dict[type, list[str] | None] = field(default_factory=dict)
    parts: ModelParts | None = None
    part_of: PartOf | None = None
    given_parent: int | None = None  # a part's, where a prefab overrules the model's
    is_deleted: bool = False
    is_optional: bool = False  # the engine made it, so it is written only if something refers to it

    @property
    def parent(self) -> int | None:
        """The parent entity: as written, or else as in the model."""
        fields = self.components.get(Transform, {})
        if fields is None or "parent" in fields or not self.part_of:
            return fields.get("parent") if fields else None
        if self.given_parent is not None:
            return self.given_parent
        root, (model, entities), number = self.part_of
        above = model.parts[number].parent
        return root if above == TOP else int(entities[above])

    def has(self, kind: type[Record]) -> bool:
        """Return whether the entity has such a component once it is loaded."""
        if kind in self.components:
            return self.components[kind] is not None
        return self.is_modelled(kind) or (kind is Transform and self.parts is not None)

    def is_modelled(self, kind: type[Record]) -> bool:
        """Return whether this is a part to which the model gives such a component."""
        return self._pattern(kind) is not None

    def value(self, kind: type[Record], name: str) -> Any:
        """Return a field's value: as written, or else as in the model, or else the default."""
        fields = self.components.get(kind) or {}
        holder = kind(**{name: fields[name]}) if name in fields else self._pattern(kind) or kind()
        return fields_of(kind)[name].exact(holder)

    def _pattern(self, kind: type[Record]) -> Record | None:
        part_of = self.part_of
        return part_of.parts.model.parts[part_of.number].get(kind) if part_of else None


@dataclass(eq=False)
class SceneDocument:
    """The settings, entities and system state of one scene."""

    settings: Fields = field(default_factory=dict)
    entries: dict[int, Entry] = field(default_factory=dict)  # by the entity's number in the world
    state: dict[str, msgspec.Struct] = field(default_factory=dict)  # by the name of a system
    # Of each file that it was read from or written to, by its real path: see `digest_of`.
    digests: dict[Path, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # about what reading it left out

    def __post_init__(self) -> None:
        self.index = DocumentIndex(self.entries)

    def add_missing_parts(self, roots: Iterable[int]) -> None:
        """Give an empty entry to each part of these entities' models that has none."""
        self.entries.update(missing := self.missing_parts(roots))
        self.index.note(missing)

    def missing_parts(self, roots: Iterable[int]) -> dict[int, Entry]:
        """Return the entries that `add_missing_parts` would add."""
        missing: dict[int, Entry] = {}
        for root in (waiting := list(roots)):  # which grows
            if not (parts := (missing.get(root) or self.entries[root]).parts):
                continue
            for number, entity in enumerate(parts.entities.tolist()):
                if entity not in self.entries and number not in parts.model.absent:
                    missing[entity] = entry = Entry(part_of=PartOf(root, parts, number))
                    entry.given_parent = parent_from_prefab(entity)
                    if isinstance(parts.model, Prefab) and (inner := instance_of(entity)):
                        entry.parts = ModelParts(inner.model, inner.entities)
                        waiting.append(entity)
        return missing

    def is_current_part(self, entry: Entry) -> bool:
        """Return whether an entry is a part of the model that its root has now."""
        if not (entry.part_of and (root := self.entries.get(entry.part_of.root))):
            return False
        return root.parts is not None and root.parts.entities is entry.part_of.parts.entities

    def lineage(self, entity: int | None) -> list[int]:
        """Return an entity and its ancestors, nearest first."""
        line: dict[int, None] = {}
        while entity is not None and entity in self.entries and entity not in line:
            line[entity], entity = None, self.entries[entity].parent
        return list(line)

    def pose(self, entity: int | None) -> Pose:
        """Return an entity's pose in the world that this document describes."""
        pose = glm.dmat3(), glm.dvec3()
        for member in reversed(self.lineage(entity)):
            local = (self.entries[member].value(Transform, name) for name in POSE_FIELDS)
            pose = child_pose(pose, *local)
        return pose

    def family(self, *tops: int) -> list[int]:
        """Return some entities, all that lives under them, and the parts of their models."""
        family, seen = list(tops), set(tops)
        for member in family:  # which grows
            for child in self.index.children(member):
                if child not in seen and self._stands(self.entries[child], ()):
                    family.append(child)
                    seen.add(child)
        for member in family:  # which grows again
            if parts := self.entries[member].parts:
                rest = [it for it in parts.entities.tolist() if it in self.entries]
                family += [it for it in rest if it not in seen]
                seen.update(rest)
        return family

    def is_living(self, entity: int) -> bool:
        """Return whether an entity is not deleted, nor under one that is."""
        if (entry := self.entries.get(entity)) and entry.parent is None:
            return self._stands(entry, ())
        line = self.lineage(entity)
        is_whole = bool(line) and self.entries[line[-1]].parent in (None, *line)
        return is_whole and all(self._stands(self.entries[it], ()) for it in line)

    def liveness(self, without: type[Record]) -> Iterator[tuple[int, bool]]:
        """Yield each entity, and whether it is living. One that has a `without` is not."""
        marked = _Having(self.entries, without)
        is_alive: dict[int | None, bool] = {None: True}
        for first in self.entries:
            chain: list[int] = []
            entity: int | None = first
            while entity is not None and entity not in is_alive:
                entry = self.entries.get(entity)
                if not entry or entry.has(without) or not self._stands(entry, marked):
                    is_alive[entity] = False
                else:
                    chain.append(entity)
                    is_alive[entity], entity = True, entry.parent
            if not is_alive[entity]:
                is_alive |= dict.fromkeys(chain, False)
            yield first, is_alive[first]

    def _stands(self, entry: Entry, marked: Container[int]) -> bool:
        """Return whether an entry is not deleted, nor a part of a model that is gone or marked."""
        while entry.part_of and not entry.is_deleted:
            if not self.is_current_part(entry) or entry.part_of.root in marked:
                return False
            entry = self.entries[entry.part_of.root]
        return not entry.is_deleted


class _Having:
    """The entities whose entries have a component of one class."""

    def __init__(self, entries: dict[int, Entry], kind: type[Record]) -> None:
        self._entries, self._kind = entries, kind

    def __contains__(self, entity: Any) -> bool:
        return self._entries[entity].has(self._kind)


def stored_value(component: Record, name: str) -> object:
    """Return a field's value in a form that does not change when the component does."""
    definition = fields_of(component)[name]
    if isinstance(definition, ParamsField):
        return {name: _stored(*param) for name, param in definition.in_effect(component).items()}
    value = definition.exact(component)
    if isinstance(value, Image.Image) and isinstance(definition, ResourceField):
        drawn = definition.resource(component)
        return _stored(value, drawn.source if isinstance(drawn, Panorama) else drawn)
    return _stored(value, value)


def stored_changes(component: Record) -> Fields:
    """Return the `stored_value` of each field that is not at its default."""
    return {
        name: value if type(value) in _PLAIN else stored_value(component, name)
        for name, value in changed_values(component).items()
    }


def _stored(value: object, drawn: object) -> object:
    if isinstance(value, TextureMap):
        return StoredMap(
            serial_of(value),
            state_of(value).path or state_of(value).binding.picture,
            state_of(value).binding.changed_options(),
        )
    return drawn if isinstance(value, Image.Image) else value  # as it was when assigned
