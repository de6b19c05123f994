"""Describes the running world as a scene document."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import esper

from engine.components import COMPONENTS, Camera, MeshRef, Record, Script, Transform, Transient
from engine.components.mesh_ref import model_of
from engine.components.model import Model, Part
from engine.components.record import changed_values, fields_of
from engine.components.settings_sources import SettingsSources
from engine.core.counting import counted
from engine.core.saved_state import Resumable
from engine.loaders.scene.document import (
    Entry,
    ModelParts,
    PartOf,
    SceneDocument,
    stored_changes,
    stored_value,
)
from engine.loaders.scene.format import Fields, SceneId
from engine.loaders.scene.own_changes import differing_fields
from engine.loaders.scene.parts import changed_fields
from engine.loaders.scene.registry import Registry, component_classes
from engine.loaders.scene.unknown import UnknownComponent, unknown_class
from engine.world import engine_owned
from engine.world.instances import (
    BOOKKEEPING,
    FromPrefab,
    Instance,
    instance_of,
    parent_from_prefab,
)
from engine.world.journal import component_of, components_of

_KEPT = {*COMPONENTS, SceneId, *BOOKKEEPING}


class Capture:
    """Describes entities as they are now. The game's own components are not copied.

    `posed` holds each (component, field name) whose value a playing clip wrote, and so is no edit.
    """

    def __init__(self, registry: Registry, posed: Container[tuple[Record, str]] = ()) -> None:
        self._classes, self._posed = component_classes(registry), posed
        self.omitted: dict[str, str] = {}  # what a scene cannot hold, and why
        # By the address of a component: the first entry's dict, for those that share it.
        self._fields: dict[int, Fields] = {}
        self._kinds: dict[tuple[type, ...], list[tuple[type[Record], int]]] = {}
        self._as_modelled: set[int] = set()  # the addresses of parts' unchanged components

    def world(
        self, sources: SettingsSources, systems: Mapping[str, Resumable[Any]]
    ) -> SceneDocument:
        """Describe the whole world, with the state of these systems."""
        settings = sources.settings
        chosen = {name: stored_value(settings, name) for name in changed_values(settings)}
        states = {name: system.snapshot() for name, system in systems.items()}
        return SceneDocument(
            sources.without_command_line(chosen),
            self.entities(sorted(filter(esper.entity_exists, esper.get_entities()))),
            {name: state for name, state in states.items() if state is not None},
        )

    def entities(self, entities: Iterable[int]) -> dict[int, Entry]:
        """Describe some entities, and the parts of their models."""
        instances = {entity: instance_of(entity) for entity in entities}
        parts = {part for it in instances.values() if it for part in it.entities.tolist()}
        entries: dict[int, Entry] = {}
        for entity, instance in counted(instances.items()):
            if entity not in parts:
                entries[entity] = entry = Entry(_id_of(entity), own=self.own_components(entity))
                held = tuple(components_of(entity).values())
                for kind, index in self._engine_kinds(tuple(map(type, held))):
                    entry.components[kind] = self.whole(held[index])
                if engine_owned.EngineOwned in components_of(entity):
                    _leave_out_engine_owned(entity, entry)
                if instance:
                    self._add_parts(entity, entries)
        for entry in entries.values():
            above = entries.get(entry.given_parent) if entry.given_parent else None
            if above and not above.part_of and entry.parent == entry.given_parent:
                # The parent has outlived its model, so the prefab cannot give it again.
                fields = entry.components.get(Transform) or entry.unchanged.pop(Transform, {})
                entry.components[Transform] = fields | {"parent": entry.given_parent}
        return entries

    def whole(self, component: Record) -> Fields:
        """Return the fields of an engine component that are not at their defaults."""
        if id(component) not in self._fields:
            self._fields[id(component)] = stored_changes(component)
        return self._fields[id(component)]

    def own_components(self, entity: int) -> dict[type, object]:
        """Return those of the game's components that can be saved, by their type in esper."""
        own, omitted = {}, dict[str, str]()
        for alias, component in components_of(entity).items():
            kind, name = type(component), type(component).__name__
            if kind in _KEPT:
                continue
            if isinstance(component, Script):
                omitted[name] = "a scene holds no code"
            elif isinstance(component, COMPONENTS):
                omitted[name] = "only the fields of the engine's class are kept"
            elif self._classes.get(getattr(alias, "__name__", "")) is alias:
                own[alias] = component
            elif self._classes.get(name) is kind or isinstance(component, UnknownComponent):
                own[kind] = component
            else:
                omitted[name] = "not given to app.register"
        if omitted and not is_transient(entity):
            self.omitted |= omitted
        return own

    def _engine_kinds(self, classes: tuple[type, ...]) -> list[tuple[type[Record], int]]:
        """Return each of the engine's classes that is among these, and where it first is."""
        if classes not in self._kinds:
            self._kinds[classes] = [
                (kind, found[0])
                for kind in COMPONENTS
                if (found := [at for at, it in enumerate(classes) if issubclass(it, kind)])
            ]
        return self._kinds[classes]

    def _add_parts(self, root: int, entries: dict[int, Entry], given: Model | None = None) -> None:
        """Describe an entity's parts. `given` is the model that loading will give it, if any."""
        if not (instance := instance_of(root)):
            return
        is_given = given and given.path == instance.model.path
        loaded = given if given and is_given else instance.model.base or instance.model
        entries[root].parts = parts = ModelParts(instance.model, instance.entities)
        for number, entity in enumerate(instance.entities.tolist()):
            if number in loaded.absent:
                continue
            entries[entity] = entry = Entry(part_of=PartOf(root, parts, number))
            entry.given_parent = parent_from_prefab(entity)
            if not esper.entity_exists(entity):
                entry.is_deleted = True
                continue
            entry.id, entry.own = _id_of(entity), self.own_components(entity)
            if from_prefab := component_of(entity, FromPrefab):
                entry.overridden = {
                    kind: differing_fields(entry.own[kind], it) if kind in entry.own else None
                    for kind, it in from_prefab.own.items()
                }
            for kind in COMPONENTS:
                if component := component_of(entity, kind):
                    self._add_changes(entry, instance, kind, component)
                elif instance.given(instance.model.parts[number], kind):
                    entry.components[kind] = None
            if (part := loaded.parts[number]) is not instance.model.parts[number]:
                self._add_prefabs_changes(entity, entry, instance.model.parts[number], part)
            mesh = part.get(MeshRef) if instance_of(entity) else None
            self._add_parts(entity, entries, model_of(mesh) if mesh else None)

    def _add_prefabs_changes(self, entity: int, entry: Entry, changed: Part, loaded: Part) -> None:
        """Note what a prefab changed in a part, whose model is described without that prefab."""
        links = from_prefab.links if (from_prefab := component_of(entity, FromPrefab)) else {}
        removed = loaded.own - {kind.__name__ for kind in entry.own}
        entry.overridden = {unknown_class(name): None for name in sorted(removed)}
        for kind in COMPONENTS:
            component, pattern = component_of(entity, kind), loaded.get(kind)
            if changed.get(kind) is pattern:
                continue
            if component is None:
                entry.components |= {kind: None} if pattern else {}
                continue
            plain = pattern or kind()
            names = [
                name
                for name, field in fields_of(kind).items()
                if (kind, name) in links
                or field.exact(changed.get(kind) or component) != field.exact(plain)
            ]
            entry.unchanged.pop(kind, None)
            entry.components[kind] = fields = self._fields.setdefault(id(component), {})
            fields |= _stored(component, names)

    def _add_changes(
        self, entry: Entry, instance: Instance, kind: type[Record], component: Record
    ) -> None:
        """Note how a part's component differs from the model's, or whose it shares."""
        assert entry.part_of is not None
        root, _, number = entry.part_of
        is_given = component is instance.given(instance.model.parts[number], kind)
        if is_given and component is instance.inherited.get(kind):
            return  # the root's, which loading shares again
        if (fields := self._fields.get(id(component))) is None:
            names = changed_fields(instance, root, number, component, kind)
            edited = [name for name in names if (component, name) not in self._posed]
            self._fields[id(component)] = fields = _stored(component, edited)
            if is_given and not fields:
                self._as_modelled.add(id(component))
        if is_given and id(component) in self._as_modelled:
            entry.unchanged[kind] = fields
        else:
            entry.components[kind] = fields


def is_transient(entity: int | None) -> bool:
    """Return whether an entity, or one above it, has a Transient."""
    seen = set()
    while entity is not None and entity not in seen:
        if component_of(entity, Transient):
            return True
        seen.add(entity)
        entity = transform.parent if (transform := component_of(entity, Transform)) else None
    return False


def _id_of(entity: int) -> str | None:
    known = component_of(entity, SceneId)
    return known.name if known else None


def _stored(component: Record, names: Iterable[str]) -> Fields:
    return {name: stored_value(component, name) for name in names}


def _leave_out_engine_owned(entity: int, entry: Entry) -> None:
    owned = set(engine_owned.untouched(entity))
    if owned and owned == entry.components.keys():
        entry.is_optional = not entry.own
    elif Transform not in owned:  # an engine-owned Transform stays, for what builds on it
        entry.components = {kind: it for kind, it in entry.components.items() if kind not in owned}
    if (camera := entry.components.get(Camera)) is not None and engine_owned.is_engine_owned(
        entity, Camera
    ):
        others = (component_of(it, Camera) for it in esper.get_entities() if it != entity)
        if any(other and other.active for other in others):  # which it gives way to
            camera["active"] = False
