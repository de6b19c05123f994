"""Saving the world as a scene file: one entity a line, and only what is not a default."""

import functools
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import esper
import msgspec

from engine.components import COMPONENTS, Camera, Record, Script, Transform
from engine.errors import BadFileError
from engine.loaders.entity_fields import GoneError, relinked
from engine.loaders.scene_format import VERSION, SceneId
from engine.loaders.scene_parts import Labels, changed_fields, modelled_parent
from engine.loaders.scene_values import ValueWriter
from engine.loaders.user_components import Registry, encoded
from engine.loaders.writing import replace_file
from engine.resources.deforming import DeformingMesh
from engine.saved_state import Resumable
from engine.settings import Settings
from engine.world import loans
from engine.world.instances import BOOKKEEPING, Instance, instance_of
from engine.world.journal import component_of, components_of

Entry = dict[str, object]
_KEPT = {*COMPONENTS, SceneId, *BOOKKEEPING}


def save_scene(
    path: Path, settings: Settings, registry: Registry, systems: dict[str, Resumable[Any]]
) -> list[str]:
    """Returns what it could not hold, and why."""
    if path.suffix.lower() != ".json":
        raise BadFileError(f"{path} cannot hold a scene: give the name the ending .json")
    values = ValueWriter(path.parent)
    states = {name: it for name, system in systems.items() if (it := system.snapshot()) is not None}
    writer = _Writer(values, registry, path.parent, states)
    chosen = {name: values.plain(settings, name) for name in settings._changed()}
    chosen = settings._without_flags(chosen)
    lists: dict[str, list[object]] = {
        "entities": list(writer.entries()),
        **values.embedded(),
    }
    lines = [f'  "version": {VERSION}', f'  "settings": {json.dumps(chosen, ensure_ascii=False)}']
    if states:
        lines.append(f'  "state": {json.dumps(writer.state())}')
    for key, items in lists.items():
        if items:
            rows = ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in items)
            lines.append(f'  "{key}": [\n{rows}\n  ]')
    replace_file(path, "{\n" + ",\n".join(lines) + "\n}\n")

    if any(isinstance(mesh, DeformingMesh) for mesh in values.meshes):
        writer.omitted["the joints and morphs of a mesh"] = "it was taken out of its model"
    by_reason: dict[str, list[str]] = {}
    for what, reason in sorted(writer.omitted.items()):
        by_reason.setdefault(reason, []).append(what)
    return [f"{', '.join(whats)} ({reason})" for reason, whats in by_reason.items()]


def _without_loans(entity: int, entry: Entry) -> Entry:
    lent = {kind.__name__ for kind in loans.untouched(entity)}
    if "Transform" not in lent or entry.keys() == lent:  # else something builds on it
        entry = {key: value for key, value in entry.items() if key not in lent}
    if isinstance(camera := entry.get("Camera"), dict) and loans.is_lent(entity, Camera):
        others = (component_of(it, Camera) for it in esper.get_entities() if it != entity)
        if any(other and other.active for other in others):  # which it gives way to
            camera["active"] = False
    return entry


class _Writer:
    def __init__(
        self, values: ValueWriter, registry: Registry, folder: Path, states: dict[str, Any]
    ) -> None:
        self._values, self._registry, self._folder = values, registry, folder
        self.omitted: dict[str, str] = {}  # and why
        self._entities = sorted(esper.get_entities())
        self._referred: dict[int, None] = {}  # to, by the game's components
        self._states = states
        msgspec.to_builtins(states, enc_hook=lambda it: self._refer(it.entity))
        self._own = {entity: own for entity in self._entities if (own := self._own_of(entity))}
        self._instances = {root: it for root in self._entities if (it := instance_of(root))}
        self._modelled_parents = {
            entity: modelled_parent(instance, root, number)
            for root, instance in self._instances.items()
            for number, entity in enumerate(instance.entities.tolist())
        }
        self._ids, self._labels = self._choose_ids(), functools.cache(Labels)

    def state(self) -> object:
        return msgspec.to_builtins(self._states, enc_hook=lambda it: self._ids[it.entity])

    def entries(self) -> Iterator[Entry]:
        for entity in self._entities:
            if entity not in self._modelled_parents:
                entry = self._start(entity)
                for kind in COMPONENTS:
                    if component := component_of(entity, kind):
                        entry[kind.__name__] = self._fields(component, component._changed())
                entry |= self._own_entries(entity)
                entry = _without_loans(entity, entry)
                yield from [entry] * bool(entry)
                yield from self._parts_of(entity)

    def _parts_of(self, root: int) -> Iterator[Entry]:
        """Those that differ from the model's, or that others refer to."""
        if not (instance := self._instances.get(root)):
            return
        labels = self._labels(instance.model)
        for number, entity in enumerate(instance.entities.tolist()):
            changes: Entry = {"deleted": True}
            if esper.entity_exists(entity):
                changes = self._start(entity) | self._changes(instance, root, number)
                changes |= self._own_entries(entity)
            if changes:
                yield {"part_of": self._ids[root], "part": labels.of(number)} | changes
                yield from self._parts_of(entity)

    def _changes(self, instance: Instance, root: int, number: int) -> Entry:
        changes: Entry = {}
        for kind in COMPONENTS:
            if component := component_of(int(instance.entities[number]), kind):
                if (names := changed_fields(instance, root, number, component, kind)) is not None:
                    changes[kind.__name__] = self._fields(component, names)
            elif instance.given(instance.model.parts[number], kind):
                changes[kind.__name__] = None
        return changes

    def _own_of(self, entity: int) -> dict[type, Entry]:
        """The game's components that can be saved."""
        own = {}
        for component in components_of(entity).values():
            kind, name = type(component), type(component).__name__
            if kind in _KEPT:
                continue
            if isinstance(component, Script):
                self.omitted[name] = "a scene holds no code"
            elif isinstance(component, COMPONENTS):
                self.omitted[name] = "only the fields of the engine's class are kept"
            elif self._registry.get(name) is not kind:
                self.omitted[name] = "not given to app.register"
            else:
                try:
                    own[kind] = relinked(kind, encoded(component, self._folder), self._refer)
                except (TypeError, ValueError) as error:
                    self.omitted[f"{name} on entity {entity}"] = str(error)
        return own

    def _refer(self, number: int | str) -> int:
        """JSON's keys are text."""
        if not esper.entity_exists(entity := int(number)):
            raise GoneError(f"it refers to entity {entity}, which is gone")
        self._referred[entity] = None
        return entity

    def _own_entries(self, entity: int) -> Entry:
        own = sorted(self._own.get(entity, {}).items(), key=lambda item: item[0].__name__)
        return {kind.__name__: relinked(kind, it, self._id_of) for kind, it in own}

    def _id_of(self, number: int | str) -> str:
        return self._ids[int(number)]

    def _start(self, entity: int) -> Entry:
        return {"id": self._ids[entity]} if entity in self._ids else {}

    def _fields(self, component: Record, names: Iterable[str]) -> Entry:
        fields = {name: self._values.plain(component, name) for name in names}
        if isinstance(parent := fields.get("parent"), int):
            fields["parent"] = self._ids[parent]
        return fields

    def _choose_ids(self) -> dict[int, str]:
        """The ids that entities were loaded with, and new ones where others refer to them."""
        owners: dict[str, int] = {}
        parents = dict.fromkeys(self._instances) | self._referred
        for entity in self._entities:
            if known := component_of(entity, SceneId):
                owners.setdefault(known.name, entity)  # a scene may have been loaded twice
            transform = component_of(entity, Transform)
            if (
                transform
                and transform.parent
                and transform.parent != self._modelled_parents.get(entity)
            ):
                parents[transform.parent] = None
        ids = {entity: name for name, entity in owners.items()}
        unused = (name for n in itertools.count(1) if (name := f"entity-{n}") not in owners)
        return ids | {parent: next(unused) for parent in parents if parent not in ids}
