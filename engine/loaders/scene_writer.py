"""Saving the world as a scene file: one entity a line, and only what is not a default."""

import itertools
import json
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import esper

from engine.components import COMPONENTS, Record, Transform
from engine.components.animation import Rigged
from engine.errors import BadFileError, GloamWarning
from engine.loaders.scene_format import VERSION, SceneId, part_labels
from engine.loaders.scene_parts import changed_fields, modelled_parent
from engine.loaders.scene_values import ValueWriter
from engine.loaders.writing import replace_file
from engine.resources.deforming import DeformingMesh
from engine.settings import Settings
from engine.world.instances import Instance, Instanced, Pieces, instance_of
from engine.world.journal import component_of, components_of

Entry = dict[str, object]
_KEPT = {*COMPONENTS, SceneId, Instanced, Pieces, Rigged}  # loading a model makes the last three


def save_scene(path: Path, settings: Settings) -> None:
    if path.suffix.lower() != ".json":
        raise BadFileError(f"{path} cannot hold a scene: give the name the ending .json")
    values = ValueWriter(path.parent)
    chosen = {name: values.plain(settings, name) for name in settings._changed()}
    lists: dict[str, list[object]] = {
        "entities": list(_Writer(values).entries()),
        **values.embedded(),
    }
    lines = [f'  "version": {VERSION}', f'  "settings": {json.dumps(chosen, ensure_ascii=False)}']
    for key, items in lists.items():
        if items:
            rows = ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in items)
            lines.append(f'  "{key}": [\n{rows}\n  ]')
    replace_file(path, "{\n" + ",\n".join(lines) + "\n}\n")

    kinds = {
        type(part) for entity in esper.get_entities() for part in components_of(entity).values()
    }
    if names := ", ".join(sorted(kind.__name__ for kind in kinds - _KEPT)):
        rule = "a scene holds no code, and only the engine's own components"
        message = f"{path} is saved without {names}: {rule}"
        warnings.warn(message, GloamWarning, stacklevel=3)
    if any(isinstance(mesh, DeformingMesh) for mesh in values.meshes):
        message = (
            f"{path} holds a mesh that was taken out of a model, without its joints and morphs"
        )
        warnings.warn(message, GloamWarning, stacklevel=3)


class _Writer:
    def __init__(self, values: ValueWriter) -> None:
        self._values = values
        self._entities = list(esper.get_entities())
        self._instances = {root: it for root in self._entities if (it := instance_of(root))}
        self._modelled_parents = {
            entity: modelled_parent(instance, root, number)
            for root, instance in self._instances.items()
            for number, entity in enumerate(instance.entities.tolist())
        }
        self._ids = self._choose_ids()

    def entries(self) -> Iterator[Entry]:
        for entity in self._entities:
            if entity not in self._modelled_parents:
                entry = self._start(entity)
                for kind in COMPONENTS:
                    if component := component_of(entity, kind):
                        entry[kind.__name__] = self._fields(component, component._changed())
                yield from [entry] * bool(entry)
                yield from self._parts_of(entity)

    def _parts_of(self, root: int) -> Iterator[Entry]:
        """Those that differ from the model's, or that others refer to."""
        if not (instance := self._instances.get(root)):
            return
        labels = part_labels(instance.model)
        for number, entity in enumerate(instance.entities.tolist()):
            place: Entry = {"part_of": self._ids[root], "part": labels[number]}
            if not esper.entity_exists(entity):
                yield place | {"deleted": True}
            elif changes := self._start(entity) | self._changes(instance, root, number):
                yield place | changes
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

    def _start(self, entity: int) -> Entry:
        return {"id": self._ids[entity]} if entity in self._ids else {}

    def _fields(self, component: Record, names: Iterable[str]) -> Entry:
        fields = {name: self._values.plain(component, name) for name in names}
        if isinstance(parent := fields.get("parent"), int):
            fields["parent"] = self._ids[parent]
        return fields

    def _choose_ids(self) -> dict[int, str]:
        """The ids that entities were loaded with, and new ones for parents that have none."""
        owners: dict[str, int] = {}
        parents = dict.fromkeys(self._instances)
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
        unused = (name for n in itertools.count(1) if (name := f"parent-{n}") not in owners)
        return ids | {parent: next(unused) for parent in parents if parent not in ids}
