"""Repeats the making, copying or deleting of entities in a scene document."""

from collections.abc import Callable, Mapping

import esper
import numpy as np

from engine.components import Transform
from engine.components.transform import transform_of
from engine.core.counting import counted
from engine.loaders.scene.document import (
    POSE_FIELDS,
    Entry,
    ModelParts,
    PartOf,
)
from engine.loaders.scene.entity_fields import links_in, remapped_copy
from engine.loaders.scene.format import Fields
from engine.loaders.scene.reader import unused_entity
from engine.maths.arrays import Ints
from engine.sandbox.document_edit.entries import EntryEdit, new_id
from engine.world import instances


class FamilyEdit(EntryEdit):
    """The methods of a `DocumentEdit` that act on entities with all that is under them."""

    def follow_model(self, root: int) -> None:
        """Give an entry the parts that its entity has now, once its mesh has changed."""
        entry, instance = self._entries.get(root), instances.instance_of(root)
        if entry:
            parts = instance and ModelParts(instance.model, instance.entities)
            self._writes.set(vars(entry), "parts", parts)
            self._put_entries(self._document.missing_parts([root]))
            if not entry.has(Transform) and transform_of(root):  # which its last model gave it
                self._writes.set(entry.components, Transform, {})

    def duplicate(self, tops: list[int], twins: Mapping[int, int], shared: type | None) -> None:
        """Copy some entities' families as the document has them. `twins` has the world's copies."""
        tops = [top for top in tops if esper.entity_exists(twins[top])]
        family = self._document.family(*(top for top in tops if top in self._entries))
        twins = {member: twins.get(member) or unused_entity() for member in family}
        own = remapped_copy({it: own for it in family if (own := self._entries[it].own)}, twins)
        copies: dict[int, Fields | None] = {}  # by the address of the original, to keep sharing
        models: dict[int, ModelParts] = {}
        made: dict[int, Entry] = {}
        for member in counted(family):
            old = self._entries[member]
            if old.part_of and old.part_of.root not in twins:
                new = self._without_its_model(member, twins[member])
            else:
                fields = {
                    kind: copies.setdefault(
                        id(it), it if kind is shared or it is None else dict(it)
                    )
                    for kind, it in old.components.items()
                }
                new = Entry(components=fields, is_deleted=old.is_deleted)
                new.overridden = dict(old.overridden)
                new.given_parent = twins.get(old.given_parent or 0)
            if not (old.part_of and old.part_of.root in twins):
                new.id = new_id(old)
            if old.parts:
                parts = [twins.get(it) or unused_entity() for it in old.parts.entities.tolist()]
                new.parts = models[member] = ModelParts(old.parts.model, np.array(parts))
            if (placed := new.components.get(Transform)) and placed.get("parent") in twins:
                placed["parent"] = twins[placed["parent"]]
            for kind, copied in new.components.items():
                if copied and (links := links_in(kind, copied)):
                    copied |= {name: twins.get(it, it) for name, it in links.items()}
            new.own = new.own | own.get(member, {})
            made[twins[member]] = new
        self._put_entries(made)
        for member in family:
            if (part_of := self._entries[member].part_of) and part_of.root in twins:
                root = part_of.root
                self._entries[twins[member]].part_of = PartOf(
                    twins[root], models[root], part_of.number
                )

    def follow_existence(self, tops: list[int], family_of: Callable[[Ints], Ints]) -> None:
        """Delete entities or bring them back, as the world has. `family_of` looks in the world."""
        known = [top for top in tops if top in self._entries]
        unknown = [top for top in tops if top not in self._entries]
        self.is_left_out |= not (self._adopts or all(map(esper.entity_exists, unknown)))
        if unknown:
            self.add(family_of(np.array(unknown)).tolist())
        if known:
            living = self._living_under([it for it in known if not esper.entity_exists(it)])
            entries = [vars(self._entries[top]) for top in known]
            self._writes.set_in_each(
                entries, "is_deleted", [not esper.entity_exists(it) for it in known]
            )
            self._keep_survivors(living)

    def _living_under(self, tops: list[int]) -> set[int]:
        """Return the living entities that deleting these would take from the document."""
        document = self._document
        lost = set(document.family(*filter(document.is_living, counted(tops))))
        moved_out = [it for it in lost.difference(tops) if self._entries[it].parent not in lost]
        lost.update(document.family(*filter(document.is_living, moved_out)))
        return {it for it in lost if not self._entries[it].is_deleted}

    def _keep_survivors(self, lost: set[int]) -> None:
        """Keep the entities that a deletion took from the document but that the world still has."""
        survivors = set(filter(esper.entity_exists, lost))
        gone = lost - survivors
        for entity in sorted(survivors):
            entry = self._entries[entity]
            if entry.part_of and entry.part_of.root in gone:
                self._put_entries({entity: (freed := self._without_its_model(entity, entity))})
                if freed.parts and freed.parts.model.base:
                    self._keep_prefabs_changes(entity, freed)
                for child in map(self._entries.__getitem__, self._document.index.children(entity)):
                    if child.given_parent == entity:  # which its prefab no longer has
                        self._writes.set(self._fields(child, Transform), "parent", entity)
                        self._writes.set(vars(child), "is_optional", False)
            if entry.parent in gone:
                self.reparent(entity, None)

    def _keep_prefabs_changes(self, root: int, freed: Entry) -> None:
        """Describe a model's parts again, now that the prefab which changed them is gone."""
        for part, entry in self._capture().entities([root]).items():
            if part == root:
                freed.parts = entry.parts
            else:
                known, entry.own = self._entries.get(part), remapped_copy(entry.own, {})
                entry.id = known.id if known else entry.id
                self._put_entries({part: entry})

    def _without_its_model(self, part: int, live: int) -> Entry:
        """Return a part as an entity of its own, which is `live` in the world."""
        old, new = self._entries[part], self._capture().entities([live]).get(live, Entry())
        pose = {name: old.value(Transform, name) for name in POSE_FIELDS}
        new.components[Transform] = pose | {"parent": old.parent}
        new.own = remapped_copy(new.own, {}) | old.own
        return new
