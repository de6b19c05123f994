"""Checks the whole of a scene file and builds its components, without touching the world."""

import collections
import functools
import graphlib
import json
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from engine.components import LightComponent, MeshRef, Record, Transform
from engine.components.entity_field import entity_fields
from engine.components.fields import ResourceField
from engine.components.material_shader import ParamsField
from engine.components.mesh_ref import model_of
from engine.components.model import PREFAB_SUFFIX, TOP, Model, Prefab
from engine.components.record import fields_of
from engine.components.settings import Settings
from engine.core import limits
from engine.core.counting import counted
from engine.core.errors import closest, unknown
from engine.core.saved_state import EntityRef, Resumable
from engine.loaders.load_context import error_context
from engine.loaders.scene.decoder import Decoder, required_fields
from engine.loaders.scene.document import stored_value
from engine.loaders.scene.file_names import FileNames
from engine.loaders.scene.format import (
    COMPONENTS_BY_NAME,
    ENGINE_PREFIX,
    PART_KEYS,
    SAME_AS,
    Fields,
)
from engine.loaders.scene.hints import room_to_recurse
from engine.loaders.scene.migration import needs_fingerprints
from engine.loaders.scene.missing_files import MissingModel
from engine.loaders.scene.own_changes import OwnChanges
from engine.loaders.scene.parsing import parse
from engine.loaders.scene.parts import Labels, MissingPartError, Patch, labels_of
from engine.loaders.scene.registry import Registry, component_classes
from engine.loaders.scene.unknown import UnknownComponent, UnknownReader, unknown_class
from engine.loaders.scene.values import ValueReader

# Turns an entity's id, or the marker of one that is gone, into its number.
Resolver = Callable[[object], int]


@dataclass
class CheckedEntry:
    """One item of a file's "entities". Other entries are referred to by their index."""

    id: str | None = None
    components: dict[type[Record], Record] = field(default_factory=dict)
    written: dict[type[Record], Fields | None] = field(default_factory=dict)  # as in a document
    shared: dict[type[Record], int] = field(default_factory=dict)  # with an earlier entry
    own: dict[type, Fields | None] = field(default_factory=dict)  # the game's components
    links: dict[tuple[type[Record], str], object] = field(default_factory=dict)  # to entities
    parent: str | None = None
    is_reparented: bool = False
    patch: Patch | None = None  # for a part of the model of entry `root`
    root: int = 0
    is_deleted: bool = False
    is_in_prefab: bool = False  # as a part of one, or of a model within one

    @property
    def model(self) -> Model | None:
        reference = self.component(MeshRef)
        return model_of(reference) if isinstance(reference, MeshRef) else None

    @property
    def places_a_model(self) -> bool:
        """Whether the entry names its mesh, and does not have it from a prefab."""
        return not self.patch or "mesh" in (self.written.get(MeshRef) or ())

    @property
    def is_lost(self) -> bool:
        """Whether it is for a part that a prefab no longer has."""
        return self.is_in_prefab and not self.patch

    def component(self, kind: type[Record]) -> Record | None:
        """Return a component as it will be: as written, or else as in the model."""
        if kind in self.components or kind in self.written or not self.patch:
            return self.components.get(kind)
        return self.patch.model.parts[self.patch.number].get(kind)

    def is_given(self, kind: type) -> bool:
        """Return whether a prefab gives this part one of the game's components."""
        return bool(self.patch and kind.__name__ in self.patch.model.parts[self.patch.number].own)

    def has(self, kind: type[Record]) -> bool:
        if kind in self.written or kind in self.shared:
            return self.written.get(kind, {}) is not None
        if self.patch:
            return self.patch.model.parts[self.patch.number].get(kind) is not None
        return kind is Transform and self.model is not None


class CheckedScene:
    """A file's settings and components, built but in no world yet.

    With no `systems`, as for a prefab, the saved state is not read. Only a file that
    `is_opened` may name outside files as version 1 did, with no fingerprints.
    """

    def __init__(
        self,
        path: Path,
        data: bytes,
        registry: Registry,
        systems: Mapping[str, Resumable[Any]] | None,
        *,
        is_opened: bool = False,
    ) -> None:
        self._file, text = parse(data)
        file = self._file
        limits.ENTITIES.check(len(file.entities))
        external = file.external if not is_opened or needs_fingerprints(file, text) else None
        self._names = FileNames(path, external, file.version)
        self._values, self._registry = ValueReader(file, self._names), registry
        self._classes, self._systems = component_classes(registry), systems or {}
        self._parts: dict[tuple[int, int], int] = {}  # entries, by their root's and their number
        self._labels = functools.cache(labels_of)
        self.entries: list[CheckedEntry] = []
        self.index_of: dict[str, int] = {}
        self.rows, self.warnings = file.entities, list[str]()
        with error_context("settings"):
            self.settings = Settings(**self._values.read(Settings, file.settings))
        self.written_settings = _as_in_document(self.settings, file.settings)
        for index, keys in enumerate(counted(file.entities)):
            with error_context(f"entities[{index}]"):
                self.entries.append(self._entry(index, keys))
        self._check_parents()
        self._check_links()
        self.totals = self._checked_totals()
        self.has_references = any(it.own or it.links or it.patch for it in self.entries)
        self.own_components(self._check_reference)
        if systems is not None:
            self.state(self._check_reference)

    def own_components(self, resolve: Resolver) -> list[dict[type, object]]:
        """Build the game's own components of each entry, anew at each call.

        For one that a part has from its prefab, that is an `OwnChanges`, or None to remove it.
        """
        decoder = Decoder(self._registry, resolve, self._names.path_of, self._file.version)
        stand_ins = UnknownReader(self.index_of, resolve, self._names.path_of)

        def build(kind: type, fields: Fields, is_given: bool) -> object:
            if issubclass(kind, UnknownComponent):
                stand_in = stand_ins.component(kind, fields)
                return OwnChanges(vars(stand_in)) if is_given else stand_in
            if is_given:
                return OwnChanges(decoder.decode_fields(fields, kind))
            return decoder.decode(fields, kind, kind.__name__)

        built: list[dict[type, object]] = [{} for _ in self.entries]
        for index, entry in enumerate(self.entries):
            for kind, fields in entry.own.items():
                with error_context(f"entities[{index}]"), room_to_recurse():
                    try:
                        built[index][kind] = (
                            None if fields is None else build(kind, fields, entry.is_given(kind))
                        )
                    except RecursionError:
                        raise ValueError(f"{kind.__name__} is nested too deeply") from None
        return built

    def state(self, resolve: Resolver) -> dict[str, msgspec.Struct]:
        """Build each system's saved state. An entity that was taken out of the file is gone."""
        states, taken_out = {}, dict[str, int]()

        def entity(_: type, reference: object) -> EntityRef:
            if isinstance(reference, str) and reference not in self.index_of:
                reference = {"$gone": taken_out.setdefault(reference, -1 - len(taken_out))}
            return EntityRef(resolve(reference))

        for name, data in self._file.state.items():
            with error_context(f"state: {name}"):
                if name not in self._systems:
                    raise ValueError(unknown("system", name, self._systems))
                states[name] = msgspec.convert(
                    data, self._systems[name].state_type, dec_hook=entity
                )
        return states

    def _entry(self, index: int, keys: dict[str, Any]) -> CheckedEntry:
        is_part = not keys.keys().isdisjoint(PART_KEYS)
        entry = self._part_entry(index, keys) if is_part else CheckedEntry()
        for key, value in keys.items():
            if key == "id":
                if not isinstance(value, str):
                    raise ValueError(f"id must be text in quotes, not {value!r}")
                if (first := self.index_of.setdefault(value, index)) != index:
                    raise ValueError(f"entities[{first}] has the id {value!r} already")
                entry.id = value
            elif key in self._classes:
                self._add_own(entry, self._classes[key], value)
            elif kind := COMPONENTS_BY_NAME.get(key.removeprefix(ENGINE_PREFIX)):
                self._add(entry, kind, value)
            elif key in PART_KEYS:
                continue
            elif self._registry.keeps_unknown and key.isidentifier():
                self._add_own(entry, unknown_class(key), value)
            else:
                known = ["id", *COMPONENTS_BY_NAME, *self._classes, *PART_KEYS]
                advice = "" if closest(key, known) else ". A game's own needs app.register first"
                raise ValueError(unknown("component", key, known) + advice)
        return entry

    def _part_entry(self, index: int, keys: dict[str, Any]) -> CheckedEntry:
        name, deleted = keys.get("part_of"), keys.get("deleted", False)
        root = self.index_of.get(name) if isinstance(name, str) else None
        above = None if root is None else self.entries[root]
        if root is None or not above or not (above.model or above.is_in_prefab):
            raise ValueError(
                f"part_of must be the id of an earlier entity with a model, not {name!r}"
            )
        if not isinstance(deleted, bool):
            raise ValueError(f"deleted must be true or false, not {deleted!r}")
        model, label = None if above.is_lost else above.model, keys.get("part")
        is_in_prefab = above.is_in_prefab or isinstance(model, Prefab)
        number = self._part_number(model, label, may_be_gone=deleted or is_in_prefab)
        first = index if number is None else self._parts.setdefault((root, number), index)
        if first != index and not isinstance(label, dict):
            raise ValueError(f"entities[{first}] is that part already")
        if model and number is not None and first == index:
            patch = Patch(model, number)
            return CheckedEntry(
                patch=patch, root=root, is_deleted=deleted, is_in_prefab=is_in_prefab
            )
        if not deleted and keys.keys() - {"id", *PART_KEYS}:
            self.warnings.append(
                f"{name!r} no longer has the part {label!r}, so the changes to it are left out"
            )
        return CheckedEntry(root=root, is_deleted=True, is_in_prefab=is_in_prefab)

    def _part_number(self, model: Model | None, label: object, *, may_be_gone: bool) -> int | None:
        """Return the number of a model's part, or None if the model no longer has it."""
        if model is None:
            return None
        try:
            labels = self._labels(model)
            number = labels.number(label) if isinstance(labels, Labels) else labels.find(label)
        except MissingPartError:
            if may_be_gone:
                return None
            raise
        return None if number in model.absent else number

    def _add_own(self, entry: CheckedEntry, kind: type, fields: object) -> None:
        if entry.is_lost:
            return
        if fields is None and entry.is_in_prefab:
            entry.own[kind] = None
            return
        fields = _fields(kind.__name__, fields)
        model = entry.patch and entry.patch.model
        is_whole = issubclass(kind, UnknownComponent)
        if isinstance(model, MissingModel) and model.path.suffix == PREFAB_SUFFIX and not is_whole:
            raise ValueError(f"the other fields of its {kind.__name__} may be in its prefab")
        if entry.is_in_prefab and not entry.is_given(kind) and required_fields(kind) - {*fields}:
            self.warnings.append(
                f"a part of {self.entries[entry.root].id!r} no longer has a {kind.__name__}, "
                "so the changes to that are left out"
            )
        else:
            entry.own[kind] = fields

    def _add(self, entry: CheckedEntry, kind: type[Record], fields: object) -> None:
        if fields is None and entry.is_lost:
            return
        if fields is None and entry.patch:
            entry.patch.changes[kind] = entry.written[kind] = None
            return
        fields = _fields(kind.__name__, fields)
        if fields.keys() == {SAME_AS}:
            self._share(entry, kind, fields[SAME_AS])
            return
        if kind is Transform and "parent" in fields:
            entry.parent, entry.is_reparented = fields.pop("parent"), True
            if not isinstance(entry.parent, str | None):
                raise ValueError(
                    f"Transform.parent must be another entity's id, not {entry.parent!r}"
                )
        for name in entity_fields(kind):
            if isinstance(value := fields.get(name), str | dict | int):
                entry.links[kind, name], fields[name] = value, None
        values = self._values.read(kind, fields)
        component = kind(**values)
        entry.written[kind] = _as_in_document(component, fields)
        entry.components[kind] = (
            entry.patch.change(kind, component, values) if entry.patch else component
        )

    def _share(self, entry: CheckedEntry, kind: type[Record], name: object) -> None:
        index = self.index_of.get(name) if isinstance(name, str) else None
        owner = None if index in (None, len(self.entries)) else self.entries[index or 0]
        if owner and owner.is_in_prefab and not owner.has(kind):
            self.warnings.append(f"{name!r} no longer has a {kind.__name__} to share")
            return
        is_deleted = owner and owner.is_deleted and not owner.is_lost
        if index is None or not owner or is_deleted or not owner.has(kind):
            raise ValueError(
                f"{SAME_AS} must be the id of an earlier entity with a {kind.__name__}, "
                f"not {name!r}"
            )
        entry.shared[kind] = index
        if kind in owner.components:
            entry.components[kind] = owner.components[kind]
        if kind is Transform:
            entry.parent, entry.is_reparented = owner.parent, owner.is_reparented

    def _check_links(self) -> None:
        for index, entry in enumerate(self.entries):
            for (kind, name), reference in entry.links.items():
                with error_context(f"entities[{index}]: {kind.__name__}.{name}"):
                    self._check_reference(reference)

    def _checked_totals(self) -> tuple[int, int]:
        """Return how many entities and lights the file makes, unless that is too many."""
        placed = (entry.model for entry in self.entries if entry.places_a_model)
        entities = len(self.entries)
        lights = sum(LightComponent in entry.components for entry in self.entries)
        for model, uses in collections.Counter(filter(None, placed)).items():
            if isinstance(model, Prefab):
                entities, lights = (
                    entities + uses * model.totals[0],
                    lights + uses * model.totals[1],
                )
            else:
                entities += uses * len(model.parts)
                lights += uses * sum(part.get(LightComponent) is not None for part in model.parts)
        limits.ENTITIES.check(entities, "with its models, it")
        limits.LIGHTS.check(lights)
        return entities, lights

    def _check_parents(self) -> None:
        graph: dict[int, list[int]] = {}
        for index, entry in enumerate(self.entries):
            while entry.parent in self.index_of and (
                (lost := self.entries[self.index_of[entry.parent or ""]]).is_lost
            ):
                entry.parent = self.entries[lost.root].id
            if entry.parent is not None:
                with error_context(f"entities[{index}]: Transform.parent"):
                    graph[index] = [self._parent_index(entry.parent)]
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

    def _check_reference(self, reference: object) -> int:
        """Raise unless it refers to an entity. Returns a stand-in, since none exists yet."""
        if isinstance(reference, dict) and type(reference.get("$gone")) is int:
            return -abs(int(reference["$gone"]))
        return self._index(reference)

    def _index(self, name: object) -> int:
        if not isinstance(name, str):
            raise ValueError(f"an entity is named by its id, in quotes, not {name!r}")
        if name not in self.index_of:
            known = list(self.index_of)[:1000]
            raise ValueError(unknown("id", name, known) if known else "no entity has an id")
        return self.index_of[name]

    def _parent_index(self, name: str) -> int:
        entry = self.entries[self._index(name)]
        if entry.is_deleted:
            raise ValueError(f"{name!r} is deleted, and would take its children with it")
        if not entry.has(Transform):
            raise ValueError(f"{name!r} has no Transform")
        return self.index_of[name]


def _fields(component: str, value: object) -> Fields:
    if not isinstance(value, dict):
        found = textwrap.shorten(json.dumps(value), 80)
        raise ValueError(f"{component} must be an object, such as {{}}, not {found}")
    return value


def _as_in_document(component: Record, fields: Fields) -> Fields:
    """Return the fields as the author wrote them, but with the files that they name."""
    return {
        name: stored_value(component, name)
        if isinstance(fields_of(component)[name], ResourceField | ParamsField)
        else value
        for name, value in fields.items()
    }
