"""Works out the rows of the editor's entity tree, in arrays and only when they may differ."""

from pathlib import Path

import esper
import numpy as np

from engine.components import Camera, LightComponent, MeshRef, Name, Record, Tags, Transform
from engine.components.record import table_of
from engine.components.transform import NO_PARENT
from engine.loaders.scene.format import SceneId
from engine.maths.arrays import Ints, Mask, lookup
from engine.sandbox.gui import printable
from engine.world import engine_owned, journal
from engine.world.journal import component_of
from engine.world.scene import Scene

_PARENT = (Transform, "parent")


def label_of(entity: int) -> str:
    """Return what to call an entity: its name, or else its id, its light, its mesh or its type."""
    if (name := component_of(entity, Name)) and name.text:
        return printable(name.text)
    if known := component_of(entity, SceneId):
        return printable(known.name)
    if light := component_of(entity, LightComponent):
        return f"{light.kind} light"
    if reference := component_of(entity, MeshRef):
        mesh = reference.mesh
        if isinstance(mesh, Path):
            return printable(mesh.name)
        return mesh if isinstance(mesh, str) else "mesh"
    kinds = [kind.__name__ for kind in journal.components_of(entity) if kind is not Transform]
    return "camera" if component_of(entity, Camera) else next(iter(kinds), "empty")


class OutlinerRows:
    """The rows of the entity tree. `entities`, `depths` and `are_parents` have one element each."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.opened: set[int] = set()  # the entities whose children are shown
        self.entities: Ints = np.zeros(0, np.int64)
        self.depths: Ints = self.entities
        self.are_parents: Mask = np.zeros(0, bool)
        self._follower = scene.follow(_PARENT, Name, Tags, MeshRef)
        self._made_for: object = None
        searched = (Name, "text"), (Tags, "names"), (MeshRef, "mesh")
        self._indices = [_Index(scene, kind, name) for kind, name in searched]

    def update(self, search: str) -> None:
        """Bring the rows up to date. With a `search`, they are a flat list of its matches."""
        scene, search = self._scene, search.strip().casefold()
        scene.sync()
        changes = self._follower.take()
        shown = (_PARENT, Name, Tags, MeshRef) if search else (_PARENT,)
        changed = changes.added | changes.removed | changes.written_to_any(shown)
        # The scene does not see entities that have only the game's own components.
        state = search, frozenset(self.opened), journal.entity_count(), journal.newest_entity()
        if state == self._made_for and not (changes.reset or changed.any()):
            return
        self._made_for = state
        everyone = np.sort(np.fromiter(esper.get_entities(), np.int64))
        for slot in scene.slots_with(Camera).tolist():
            if _is_default_camera(scene, slot):
                everyone = everyone[everyone != scene.entities[slot]]
        if search:
            self.entities = self._matches(search, everyone)
            self.depths = np.zeros_like(self.entities)
            self.are_parents = self.depths > 0
        else:
            self._unfold(everyone)

    def _unfold(self, everyone: Ints) -> None:
        """List the root entities, and the children of the opened ones, depth first."""
        scene, parents = self._scene, np.full(len(everyone), NO_PARENT)
        slots = scene.slots_with(Transform)
        slots = slots[np.isin(scene.entities[slots], everyone)]
        column = table_of(Transform).columns["parent"]
        parents[everyone.searchsorted(scene.entities[slots])] = column[scene.rows(Transform)[slots]]
        order = parents.argsort(kind="stable")
        everyone, parents = everyone[order], parents[order]
        opened = np.array(list(self.opened), np.int64)

        def children(parent: int) -> Ints:
            return everyone[slice(*parents.searchsorted([parent, parent + 1]))]

        runs, depths, waiting = [], [], [(children(NO_PARENT), 0)]
        while waiting:
            run, depth = waiting.pop()
            is_open = np.isin(run, opened)
            end = int(is_open.argmax()) + 1 if is_open.any() else len(run)
            runs.append(run[:end])
            depths.append(np.full(end, depth))
            if is_open.any():
                waiting += [(run[end:], depth), (children(int(run[end - 1])), depth + 1)]
        self.entities, self.depths = np.concatenate(runs), np.concatenate(depths)
        self.are_parents = np.isin(self.entities, parents)

    def _matches(self, search: str, everyone: Ints) -> Ints:
        """Return the entities that match by number, id, name, tag, mesh or component type."""
        found = (
            [everyone[everyone == int(search)]] if search.isdecimal() and len(search) < 18 else []
        )
        found += [index.matches(search) for index in self._indices]
        for kind, entities in journal.entities_by_type().items():
            if kind is SceneId:
                ids = ((it, journal.components_of(it)[SceneId].name) for it in entities)
                found.append(
                    np.array([it for it, name in ids if search in name.casefold()], np.int64)
                )
            elif search in getattr(kind, "__name__", "").casefold():
                found.append(np.fromiter(entities, np.int64))
        return everyone[np.isin(everyone, np.concatenate(found))]


def _is_default_camera(scene: Scene, slot: int) -> bool:
    """Return whether a slot has the camera that the engine adds, with nothing of the game's."""
    entity = int(scene.entities[slot])
    is_bare = len(journal.components_of(entity)) == len(engine_owned.untouched(entity)) + 1
    is_default = engine_owned.is_engine_owned(entity, Camera) and is_bare
    return is_default and not (scene.parent_slots() == slot).any()


class _Index:
    """Caches one field's distinct values as searchable text, by the number in its column."""

    def __init__(self, scene: Scene, kind: type[Record], name: str) -> None:
        self._scene, self._kind, self._name = scene, kind, name
        self._numbers: Ints = np.zeros(0, np.int64)
        self._texts = np.zeros(0, np.dtypes.StringDType())

    def matches(self, search: str) -> Ints:
        scene, kind = self._scene, self._kind
        slots = scene.slots_with(kind)
        column = table_of(kind).columns[self._name][scene.rows(kind)[slots]]
        numbers, firsts, which = np.unique(column, return_index=True, return_inverse=True)
        if not np.array_equal(numbers, self._numbers):
            known, is_known = lookup(self._numbers, numbers)
            texts = np.zeros(len(numbers), self._texts.dtype)
            texts[is_known] = self._texts[known]
            newcomers = (scene.component(slot, kind) for slot in slots[firsts[~is_known]].tolist())
            texts[~is_known] = [printable(_searched(getattr(it, self._name))) for it in newcomers]
            self._numbers, self._texts = numbers, texts
        return scene.entities[slots[(np.strings.find(self._texts, search) >= 0)[which]]]


def _searched(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(value).casefold()
    if isinstance(value, Path):
        return value.name.casefold()
    return value.casefold() if isinstance(value, str) else ""
