"""Finds or adds the entries that an edit changes, and keeps their parents in order."""

import itertools
import random
import re
from collections.abc import Callable, Iterable
from typing import Any

import esper
import numpy as np

from engine.components import MeshRef, Name, Record, Transform
from engine.components.record import fields_of
from engine.components.transform import local_fields
from engine.core.counting import counted
from engine.loaders.scene.capture import Capture
from engine.loaders.scene.document import (
    POSE_FIELDS,
    Entry,
    SceneDocument,
)
from engine.loaders.scene.entity_fields import remapped_copy
from engine.loaders.scene.format import Fields
from engine.maths.arrays import Floats
from engine.sandbox.document_edit.writes import Writes
from engine.sandbox.reparenting import fields_under
from engine.world import instances

_ID_SUFFIX = re.compile(r"-[0-9a-f]{8}$")
_random = random.Random()  # apart from the game's, which may be seeded


class EntryEdit:
    """The base of a `DocumentEdit`: what it has written, and its changes to the hierarchy."""

    def __init__(
        self, document: SceneDocument, capture: Callable[[], Capture], *, adopts: bool
    ) -> None:
        self._document, self._entries = document, document.entries
        self._capture, self._adopts = capture, adopts
        self._writes = Writes()
        self._checked_fields: set[int] = set()
        self._touched: set[int] = set()  # whose parents or components may have been replaced
        self.is_left_out = self.copies_whole_vectors = False
        self._writes.set(vars(document), "state", {})  # the systems' saved state is now out of date

    def swap(self) -> None:
        """Undo the changes, or redo them if they are undone."""
        self._writes.swap()
        self.finish()

    def finish(self) -> None:
        """Bring the document's index up to date with the changes."""
        self._document.index.note(self._touched)

    def add(self, entities: Iterable[int]) -> None:
        """Copy entities that the document lacks, with their models' parts and their ancestors."""
        described = self._capture().entities(entities).items()
        new = {entity: entry for entity, entry in described if entity not in self._entries}
        self._put_entries(new)
        for entity, entry in counted(new.items()):
            entry.own, entry.is_optional = entry.own and remapped_copy(entry.own, {}), False
            if entry.id is None and not entry.part_of:
                entry.id = new_id(entry)
            self._prepare_parent(entity, entry.parent)

    def reparent(self, entity: int, parent: int | None) -> None:
        """Give an entity another parent, and keep it where the document has it."""
        if entry := self._entry(entity):
            self._prepare_parent(entity, parent)
            local = local_fields(self._document.pose(parent), self._document.pose(entity))
            for name, value in {"parent": parent, **local}.items():
                self._writes.set(self._fields(entry, Transform), name, value)

    def reparent_all(self, entities: list[int], parent: int | None) -> None:
        """Do as `reparent` for many entities, in arrays for each set of siblings."""
        siblings: dict[int | None, dict[int, Fields]] = {}
        self._prepare_parent(entities[0], parent)
        over_parent = set(self._document.lineage(parent))
        for entity in entities:
            entry = self._entries.get(entity)
            fields = entry.components.get(Transform) if entry else None
            is_plain = entry and not (entry.part_of or entry.is_optional or entity in over_parent)
            if is_plain and fields is not None:
                siblings.setdefault(fields.get("parent"), {})[entity] = fields
            else:
                self.reparent(entity, parent)
        for old, members in siblings.items():
            written, defaults = list(members.values()), fields_of(Transform)
            local = {
                name: vector_column(written, name, defaults[name].default) for name in POSE_FIELDS
            }
            new = fields_under(self._document.pose(parent), self._document.pose(old), local)
            if new is None:
                for entity in members:
                    self.reparent(entity, parent)
                continue
            self._touched.update(members)
            self._writes.set_in_each(written, "parent", [parent] * len(written))
            for name, column in new.items():
                self._writes.set_in_each(written, name, list(zip(*column.T.tolist(), strict=True)))

    def _prepare_parent(self, entity: int, parent: int | None) -> None:
        """Make the document able to have `parent` over `entity`, as the world has."""
        self._include(parent)
        if parent is None or parent not in self._entries:
            return
        if not (above := self._entries[parent]).has(Transform):  # it got one in play
            self._writes.set(above.components, Transform, {})
        line = self._document.lineage(parent)
        if entity in line:  # in play, the new parent stopped being its descendant
            self.reparent(line[line.index(entity) - 1], None)

    def _entry(self, entity: int) -> Entry | None:
        if self._adopts:
            self._include(entity)
        entry = self._entries.get(entity)
        if entry and entry.part_of and not self._document.is_current_part(entry):
            entry = None  # play gave its root this model
        if entry:
            self._touched.add(entity)
            self._writes.set(vars(entry), "is_optional", False)
        self.is_left_out |= not entry
        return entry

    def _put_entries(self, entries: dict[int, Entry]) -> None:
        self._touched.update(entries)
        self._writes.update(self._entries, entries)

    def _include(self, entity: int | None) -> None:
        if entity is not None and entity not in self._entries and esper.entity_exists(entity):
            self.add([_root_of(entity)])

    def _fields(self, entry: Entry, kind: type[Record]) -> dict[str, Any]:
        if (fields := entry.components.get(kind)) is None:
            self._writes.set(entry.components, kind, fields := entry.unchanged.get(kind, {}))
        return fields


def new_id(like: Entry) -> str:
    """Return an id that no entity has had, so that a copy of the scene can tell its parts apart."""
    name = (like.components.get(Name) or {}).get("text") or like.id
    mesh = (like.components.get(MeshRef) or {}).get("mesh")
    stem = _ID_SUFFIX.sub("", name or (mesh if isinstance(mesh, str) else "entity"))
    return f"{stem[:24]}-{_random.getrandbits(32):08x}"


def vector_column(written: list[Fields], name: str, default: tuple[float, ...]) -> Floats:
    """Return a vector field of some entries as an array. A file may give one number for all."""
    values = [fields.get(name, default) for fields in written]
    rows = [(it,) * len(default) if isinstance(it, int | float) else it for it in values]
    numbers = itertools.chain.from_iterable(rows)
    return np.fromiter(numbers, float, len(rows) * len(default)).reshape(-1, len(default))


def _root_of(entity: int) -> int:
    """Return the entity whose model has this one as a part, or else this one."""
    for root, instanced in esper.get_component(instances.Instanced):
        if instanced.instance and entity in instanced.instance.entities:
            return _root_of(root)
    return entity
