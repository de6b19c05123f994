"""Repeats one of the sandbox's edits in a scene document."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any

import esper
from pyglm import glm

from engine.components import COMPONENTS, Record, Transform
from engine.components.fields import LiveVector
from engine.components.record import changed_values, fields_of
from engine.components.settings import Settings
from engine.components.transform import Pose, child_pose, local_fields, transform_of
from engine.loaders.scene.capture import Capture
from engine.loaders.scene.document import Entry, ModelParts, SceneDocument, stored_value
from engine.loaders.scene.entity_fields import remapped_copy
from engine.loaders.scene.format import Fields
from engine.world import instances
from engine.world.journal import component_of

_ABSENT = object()


class DocumentEdit:
    """One edit's changes to one document. Each method follows the same change to the world.

    An entity that the document lacks is added when it is edited if `adopts`. Otherwise it belongs
    to a script, and the edit is left out.
    """

    def __init__(
        self, document: SceneDocument, capture: Callable[[], Capture], *, adopts: bool
    ) -> None:
        self._document, self._entries = document, document.entries
        self._capture, self._adopts = capture, adopts
        # Each value that was replaced, and a function that puts one there and returns the other.
        self._replaced: list[tuple[object, Callable[[object], object]]] = []
        self.is_left_out = self.copies_whole_vectors = False
        self._set(vars(document), "state", {})  # it described the world before the edit

    def swap(self) -> None:
        """Undo the changes, or redo them if they are undone."""
        self._replaced = [(put(value), put) for value, put in reversed(self._replaced)]

    def set_setting(self, settings: Settings, name: str) -> None:
        self._set(self._document.settings, name, stored_value(settings, name))

    def set_field(
        self, entity: int, kind: type, component: Any, name: str, old: Any = None
    ) -> None:
        """Copy one field. Of a vector, copy only the numbers that differ from `old`."""
        if component is None or not (entry := self._entry(entity)):
            return
        if not isinstance(component, Record):
            self._set_own_field(entity, entry, kind, name, getattr(component, name))
            return
        kind = engine_class(kind)
        if name not in fields_of(kind) or self._is_inherited(entry, component):
            return
        if not entry.has(kind):  # the game added it in play
            self.set_component(entity, kind)
            return
        value: Any = stored_value(component, name)
        if isinstance(fields_of(kind)[name], LiveVector) and not self.copies_whole_vectors:
            triples = zip(value, old, entry.value(kind, name), strict=True)
            value = tuple(it if _is_same(new, was) else new for new, was, it in triples)
        if kind is Transform and name == "parent":
            self._include(value)
        self._set(self._fields(entry, kind), name, value)

    def set_component(self, entity: int, kind: type) -> None:
        """Copy a whole component, or its absence."""
        if not (entry := self._entry(entity)):
            return
        if not issubclass(kind, COMPONENTS):
            own = self._capture().own_components(entity)
            self._set(entry.own, kind, remapped_copy(own[kind], {}) if kind in own else _ABSENT)
            return
        kind = engine_class(kind)
        if component := component_of(entity, kind):
            names = fields_of(kind) if entry.is_modelled(kind) else changed_values(component)
            self._set(entry.components, kind, {it: stored_value(component, it) for it in names})
        else:
            self._set(entry.components, kind, None if entry.part_of else _ABSENT)
        if entry.parts and kind in instances.INHERITED:
            self._follow_inheritance(entity, kind)

    def follow_model(self, root: int) -> None:
        """Give an entry the parts that its entity has now, once its mesh has changed."""
        entry, instance = self._entries.get(root), instances.instance_of(root)
        if entry:
            parts = instance and ModelParts(instance.model, instance.entities)
            self._set(vars(entry), "parts", parts)
            self._document.add_missing_parts([root])
            if not entry.has(Transform) and transform_of(root):  # which its last model gave it
                self._set(entry.components, Transform, {})

    def reparent(self, entity: int, parent: int | None) -> None:
        """Give an entity another parent, and keep it where the document has it."""
        if entry := self._entry(entity):
            self._include(parent)
            local = local_fields(self._pose(parent), self._pose(entity))
            for name, value in {"parent": parent, **local}.items():
                self._set(self._fields(entry, Transform), name, value)

    def add(self, entities: Iterable[int]) -> None:
        """Copy entities that the document lacks, with their models' parts and their ancestors."""
        for entity, entry in self._capture().entities(entities).items():
            if entity not in self._entries:
                entry.own, entry.is_optional = remapped_copy(entry.own, {}), False
                self._set(self._entries, entity, entry)
                self._include(entry.parent)

    def duplicate(self, twins: Mapping[int, int]) -> None:
        """Add copies of entities as the document has them. `twins` maps each to its copy."""
        self.add(filter(esper.entity_exists, twins.values()))
        copies: dict[int, Fields | None] = {}  # by the address of the original, to keep sharing
        for original, twin in twins.items():
            old, new = self._entries.get(original), self._entries.get(twin)
            if old and new and bool(old.part_of) == bool(new.part_of):
                new.components = {
                    kind: copies.setdefault(id(it), copy.copy(it))
                    for kind, it in old.components.items()
                }
                new.own = remapped_copy(old.own, twins)
                if (fields := new.components.get(Transform)) and fields.get("parent") in twins:
                    fields["parent"] = twins[fields["parent"]]

    def follow_existence(self, entity: int, family: list[int]) -> None:
        """Delete an entity or bring it back, as the world has. `family` is empty if it is gone."""
        if family and entity not in self._entries:
            self.add(family)
        elif entry := self._entries.get(entity):
            self._set(vars(entry), "is_deleted", not family)
            self._free_surviving_parts()
        else:
            self.is_left_out |= not self._adopts

    def _free_surviving_parts(self) -> None:
        """Make a whole entry of each part that was moved out of a model that is now deleted."""
        living = self._document.living()
        for entity, old in list(self._entries.items()):
            is_orphan = old.part_of and not esper.entity_exists(old.part_of.root)
            if is_orphan and entity not in living and esper.entity_exists(entity):
                new = self._capture().entities([entity])[entity]
                pose = {it: old.value(Transform, it) for it in ("position", "rotation", "scale")}
                new.components[Transform], new.own = pose | {"parent": old.parent}, old.own
                self._set(self._entries, entity, new)

    def _entry(self, entity: int) -> Entry | None:
        if self._adopts:
            self._include(entity)
        if entry := self._entries.get(entity):
            self._set(vars(entry), "is_optional", False)
        self.is_left_out |= not entry
        return entry

    def _include(self, entity: int | None) -> None:
        if entity is not None and entity not in self._entries and esper.entity_exists(entity):
            self.add([_root_of(entity)])

    def _fields(self, entry: Entry, kind: type[Record]) -> dict[str, Any]:
        if (fields := entry.components.get(kind)) is None:
            self._set(entry.components, kind, fields := entry.unchanged.get(kind, {}))
        return fields

    def _set_own_field(self, entity: int, entry: Entry, kind: type, name: str, value: Any) -> None:
        if (own := entry.own.get(kind)) is None:
            self.set_component(entity, kind)
            return

        def put(new: object) -> object:
            old = getattr(own, name, None)
            object.__setattr__(own, name, new)  # the class may be frozen
            return old

        self._replaced.append((put(remapped_copy(value, {})), put))

    def _follow_inheritance(self, root: int, kind: type[Record]) -> None:
        """Copy such components of the parts again, now that their root gives another or none."""
        instances.follow(root)
        for part, now in self._capture().entities([root]).items():
            if part != root and (entry := self._entries.get(part)):
                self._set(entry.components, kind, now.components.get(kind, _ABSENT))
                self._set(entry.unchanged, kind, now.unchanged.get(kind, _ABSENT))

    def _is_inherited(self, entry: Entry, component: Record) -> bool:
        """Return whether a part has this component from its root, whose entry then holds it."""
        instance = entry.part_of and instances.instance_of(entry.part_of.root)
        return bool(instance and any(component is it for it in instance.inherited.values()))

    def _pose(self, entity: int | None) -> Pose:
        """Return an entity's pose in the world that the document describes."""
        line = []
        while entity is not None:
            line.append(entry := self._entries[entity])
            entity = entry.parent
        pose = glm.dmat3(), glm.dvec3()
        for entry in reversed(line):
            local = (entry.value(Transform, name) for name in ("position", "rotation", "scale"))
            pose = child_pose(pose, *local)
        return pose

    def _set(self, mapping: MutableMapping[Any, Any], key: object, value: object) -> None:
        def put(new: object) -> object:
            old = mapping.get(key, _ABSENT)
            if new is _ABSENT:
                mapping.pop(key, None)
            else:
                mapping[key] = new
            return old

        self._replaced.append((put(value), put))


def engine_class(kind: type) -> type[Record]:
    return next(it for it in COMPONENTS if issubclass(kind, it))


def _is_same(first: float, second: float) -> bool:
    """Compare two numbers of a vector, which a drag along another axis changes by rounding."""
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)


def _root_of(entity: int) -> int:
    """Return the entity whose model has this one as a part, or else this one."""
    for root, instanced in esper.get_component(instances.Instanced):
        if instanced.instance and entity in instanced.instance.entities:
            return _root_of(root)
    return entity
