"""Reads a scene file as a `Prefab`: a model whose parts are the file's entities.

What the file changes in the models and prefabs that it places goes into variants of those. So a
copy's own changes are only what differs from its parts, however deeply they are nested.
"""

import copy
import dataclasses
import functools
import graphlib
import hashlib
import json
import re

import esper

from engine.components import MeshRef, Name, Record, ShadowCaster, Transform
from engine.components.mesh_ref import set_variant
from engine.components.model import TOP, Model, Part, Prefab
from engine.components.record import clones, row_of
from engine.components.transform import write_parents
from engine.core import limits
from engine.loaders.load_context import LoadContext
from engine.loaders.scene.checker import CheckedEntry, CheckedScene
from engine.loaders.scene.parsing import read_scene
from engine.loaders.scene.reader import entity_resolver, put_own_components, unused_entity
from engine.loaders.scene.registry import current_registry
from engine.maths.arrays import Ints
from engine.world import instances
from engine.world.instances import FromPrefab
from engine.world.journal import component_of

_WRITERS_ID = re.compile(r"entity-\d+")  # which another entity may get once this one is deleted


def read_prefab(context: LoadContext) -> Prefab:
    """Return a scene's entities as a prefab. Its settings and its saved state are left out."""
    registry = current_registry()
    scene = CheckedScene(context.path, read_scene(context.path), registry, systems=None)
    for message in scene.warnings:
        context.warn(message)
    depth = 1 + max((it.model.depth for it in scene.entries if it.model), default=0)
    limits.PREFAB_DEPTH.check(depth)
    builder = _Builder(scene)
    return Prefab(
        context.path,
        builder.parts(),
        depth=depth,
        totals=scene.totals,
        labels=builder.labels(),
        registry=registry,
        finish=functools.partial(_finish, scene, builder.numbers),
    )


class _Builder:
    def __init__(self, scene: CheckedScene) -> None:
        self._scene, self._entries = scene, scene.entries
        self._patches: dict[int, list[int]] = {}  # the entries for the parts of each entry's model
        self._parents: dict[int, int] = {}
        for index, entry in enumerate(self._entries):
            if entry.patch:
                self._patches.setdefault(entry.root, []).append(index)
            elif not entry.is_deleted:
                self._parents[index] = self._parent_of(entry)
        graph = {index: [parent] for index, parent in self._parents.items()}
        is_in_order = all(parent < index for index, parent in self._parents.items())
        order = graph if is_in_order else graphlib.TopologicalSorter(graph).static_order()
        placed = (index for index in order if index != TOP)
        self.numbers = {index: number for number, index in enumerate(placed)}  # of the parts

    def parts(self) -> list[Part]:
        parts = []
        for index in self.numbers:
            entry, parent = self._entries[index], self.numbers.get(self._parents[index], TOP)
            components = {Transform: Transform()} | self._components(index)
            own = frozenset(kind.__name__ for kind in entry.own)
            parts.append(
                Part(parent, list(components.values()), keeps=frozenset([ShadowCaster]), own=own)
            )
        return parts

    def labels(self) -> list[tuple[str | None, str, str]]:
        """Return each part's id, its name, and for one with no lasting id, a digest of its row."""
        labels = []
        for index in self.numbers:
            entry, digest = self._entries[index], ""
            if entry.id is None or _WRITERS_ID.fullmatch(entry.id):
                row = {key: it for key, it in self._scene.rows[index].items() if key != "id"}
                digest = hashlib.sha256(json.dumps(row, sort_keys=True).encode()).hexdigest()[:8]
            name = entry.components.get(Name)
            labels.append((entry.id, name.text if isinstance(name, Name) else "", digest))
        return labels

    def _parent_of(self, entry: CheckedEntry) -> int:
        """Return the parent's entry. For a model's part, its root stands in until `_finish`."""
        if entry.parent is None:
            return TOP
        index = self._scene.index_of[entry.parent]
        while self._entries[index].patch:
            index = self._entries[index].root
        return TOP if self._entries[index] is entry else index

    def _components(self, index: int) -> dict[type[Record], Record]:
        """Return the components that an entry writes or shares, with its model's variant."""
        entry = self._entries[index]
        components = dict(entry.components)
        for kind, owner in entry.shared.items():
            if found := self._entries[owner].component(kind):
                components[kind] = found
        if index in self._patches and (reference := entry.component(MeshRef)) and entry.model:
            [components[MeshRef]] = clones([reference])
            set_variant(components[MeshRef], self._variant(entry.model, self._patches[index]))
        return components

    def _variant(self, model: Model, patches: list[int]) -> Model:
        variant = copy.copy(model)
        vars(variant).pop("components", None)  # a cache
        variant.parts, absent, moved = list(model.parts), set(model.absent), set()
        for index in patches:
            entry = self._entries[index]
            assert entry.patch is not None
            number, changed = entry.patch.number, self._components(index)
            part, kinds = model.parts[number], {*entry.written, *changed}
            kept = [it for it in part.components if type(it) not in kinds]
            own = {kind.__name__: fields is not None for kind, fields in entry.own.items()}
            variant.parts[number] = dataclasses.replace(
                part,
                components=[*kept, *changed.values()],
                keeps=part.keeps | kinds,
                own=frozenset(name for name in (*part.own, *own) if own.get(name, True)),
            )
            absent |= {number} if entry.is_deleted else set()
            moved |= {number} if entry.is_reparented else set()
        for number, part in enumerate(model.parts):
            if part.parent in absent and number not in moved:
                absent.add(number)
        variant.absent, variant.base = frozenset(absent), model.base or model
        return variant


def _finish(scene: CheckedScene, numbers: dict[int, int], root: int, parts: Ints) -> None:
    """Give one copy's parts what refers to entities: some parents, and the game's components."""
    if not scene.has_references:
        return
    entities: list[int] = []
    for index, entry in enumerate(scene.entries):
        instance = entry.patch and instances.instance_of(entities[entry.root])
        if instance and entry.patch and instance.model.path == entry.patch.model.path:
            entities.append(int(instance.entities[entry.patch.number]))
        else:
            entities.append(int(parts[numbers[index]]) if index in numbers else unused_entity())
    resolve = entity_resolver(scene, entities, {})
    live, pristine = scene.own_components(resolve), scene.own_components(resolve)
    for index, (entity, entry) in enumerate(zip(entities, scene.entries, strict=True)):
        links = {field: resolve(reference) for field, reference in entry.links.items()}
        above = entry.parent and scene.entries[scene.index_of[entry.parent]]
        if entry.is_reparented and (entry.patch or (above and above.patch)):
            parent = resolve(entry.parent) if above else root
            links[Transform, "parent"] = parent if esper.entity_exists(parent) else root
        if not ((links or entry.own) and esper.entity_exists(entity)):
            continue
        for (kind, name), target in links.items():
            if component := component_of(entity, kind):
                if kind is Transform:
                    write_parents([row_of(component)], [target])
                else:
                    setattr(component, name, target)
        inner = component_of(entity, FromPrefab) or FromPrefab({}, {})
        own = put_own_components(entity, live[index], pristine[index], inner.own)
        merged = {kind: it for kind, it in (inner.own | own).items() if it is not None}
        esper.add_component(entity, FromPrefab(merged, inner.links | links))
