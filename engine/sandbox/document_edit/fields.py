"""Repeats an edit to fields, components or settings in a scene document."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import esper
import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from engine.components import COMPONENTS, Material, Record, Transform
from engine.components.fields import LiveVector
from engine.components.record import changed_values, fields_of
from engine.components.settings import Settings
from engine.components.transform import transform_of, world_pose
from engine.loaders.scene.document import (
    Entry,
    stored_value,
)
from engine.loaders.scene.entity_fields import entities_in, links_of, remapped_copy
from engine.loaders.scene.format import Fields
from engine.loaders.scene.own_changes import differing_fields
from engine.loaders.scene.parts import changed_fields
from engine.maths import glm_helpers
from engine.maths.arrays import Ints
from engine.sandbox.document_edit.entries import EntryEdit, vector_column
from engine.sandbox.document_edit.writes import ABSENT
from engine.world import instances
from engine.world.journal import component_of


class Cells(NamedTuple):
    """What one field of many entities was and is, as its table stores it."""

    entities: Ints
    parents: Ints  # in the world; 0 for none
    old: NDArray[Any]
    new: NDArray[Any]


class FieldEdit(EntryEdit):
    """The methods of a `DocumentEdit` that copy values."""

    def set_setting(self, settings: Settings, name: str) -> None:
        self._writes.set(self._document.settings, name, stored_value(settings, name))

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
        if isinstance(component, Material) and name in ("shader", "params"):
            self._set_shader_fields(entry, component, old if name == "params" else None)
            return
        value: Any = stored_value(component, name)
        if kind is Transform and name == "parent":
            self._prepare_parent(entity, value)
        elif not self.copies_whole_vectors:
            value = self._authored_value(entry, component, name, value, old)
        self._stop_sharing_with_strangers(entry, kind, component)
        self._writes.set(self._fields(entry, kind), name, value)
        self._include_references(component)

    def set_cells(self, kind: type[Record], name: str, cells: Cells) -> None:
        """Copy one field of many entities. It is quick where play has not changed them."""
        field, index, entries = fields_of(kind)[name], self._document.index, self._entries
        is_vector, is_pose = isinstance(field, LiveVector), kind is Transform
        found = [
            None if it is None or it.part_of or it.is_optional else it.components.get(kind)
            for it in map(entries.get, cells.entities.tolist())
        ]
        is_quick = np.array([it is not None for it in found], bool) > self.copies_whole_vectors
        written = [{} if it is None else it for it in found]
        if shared := index.maybe_shared(kind):
            is_quick &= np.array([id(it) not in shared for it in found], bool)
        if is_vector:  # what is written depends on what was there
            is_quick &= (vector_column(written, name, field.default) == cells.old).all(axis=1)
        if is_pose:
            is_quick &= np.array([it.get("parent") or 0 for it in written]) == cells.parents
        new = cells.new[is_quick]
        values = zip(*new.T.tolist(), strict=True) if is_vector or is_pose else None
        quick = list(itertools.compress(written, is_quick.tolist()))
        self._writes.set_in_each(quick, name, list(values or map(field.decode, new.tolist())))
        others = (it[~is_quick].tolist() for it in (cells.entities, cells.old, cells.new))
        for entity, old, wanted in zip(*others, strict=True):
            if live := component_of(entity, kind):
                if is_vector:  # play may have changed its other numbers since
                    triples = zip(old, wanted, getattr(live, name), strict=True)
                    old = [now if _is_same(was, to) else was for was, to, now in triples]
                self.set_field(entity, kind, live, name, old)

    def set_component(self, entity: int, kind: type) -> None:
        """Copy a whole component, or its absence."""
        if not (entry := self._entry(entity)):
            return
        if not issubclass(kind, COMPONENTS):
            own = self._capture().own_components(entity)
            self._writes.set(
                entry.own, kind, remapped_copy(own[kind], {}) if kind in own else ABSENT
            )
            if (given := _given(entity, kind)) is not None:
                names = differing_fields(own[kind], given) if kind in own else None
                self._writes.set(entry.overridden, kind, names)
            self._include_references(own.get(kind))
            return
        kind = engine_class(kind)
        if component := component_of(entity, kind):
            written = _fields_to_write(entry, kind, component)
            self._writes.set(
                entry.components, kind, {it: stored_value(component, it) for it in written}
            )
            self._include_references(component)
        else:
            self._writes.set(entry.components, kind, None if entry.part_of else ABSENT)
        if entry.parts and kind in instances.INHERITED:
            self._follow_inheritance(entity, kind)

    def drop_override(self, entity: int, kind: type, name: str | None) -> None:
        """Let a part follow its model again: in one field, or with no `name`, a whole component."""
        if not ((entry := self._entry(entity)) and entry.part_of):
            return
        if not issubclass(kind, COMPONENTS):
            names = [it for it in entry.overridden.get(kind) or () if name and it != name]
            self._writes.set(entry.overridden, kind, names or ABSENT)
            if not names:
                self._writes.set(entry.own, kind, ABSENT)
        elif name and len(fields := entry.components.get(kind) or {}) > 1:
            self._writes.set(fields, name, ABSENT)
        else:
            self._writes.set(entry.components, kind, ABSENT)
            self._writes.set(entry.unchanged, kind, ABSENT)

    def _set_shader_fields(self, entry: Entry, live: Material, old_params: Fields | None) -> None:
        """Copy the params that differ from `old_params`, or else the shader with all of them."""
        self._stop_sharing_with_strangers(entry, Material, live)
        fields = self._fields(entry, Material)
        params: Any = stored_value(live, "params")
        if old_params is None or self.copies_whole_vectors or fields.get("shader") != live.shader:
            self._writes.set(fields, "shader", live.shader)
        else:
            same = [name for name, it in old_params.items() if live.params.get(name) == it]
            edited = (params.keys() | old_params.keys()).difference(same)
            authored = {
                name: it for name, it in fields.get("params", {}).items() if name not in edited
            }
            params = authored | {name: it for name, it in params.items() if name in edited}
        self._writes.set(fields, "params", params)

    def _authored_value(self, entry: Entry, live: Record, name: str, new: Any, old: Any) -> Any:
        """Return the document's value, changed as the author changed the world's from `old`."""
        kind = engine_class(type(live))
        is_under_another = isinstance(live, Transform) and live.parent != entry.parent
        if isinstance(live, Transform) and is_under_another and name == "position":
            above, _ = world_pose(None if live.parent is None else transform_of(live.parent))
            ours, _ = self._document.pose(entry.parent)
            shift = glm_helpers.safe_inverse(ours) * above * (glm.dvec3(*new) - glm.dvec3(*old))
            return tuple(glm.dvec3(*entry.value(kind, name)) + shift)
        if is_under_another and name == "rotation":
            turn = glm.inverse(glm.dquat(*old)) * glm.dquat(*new)
            return tuple(glm.dquat(*entry.value(kind, name)) * turn)
        if isinstance(fields_of(kind)[name], LiveVector):
            triples = zip(new, old, entry.value(kind, name), strict=True)
            return tuple(ours if _is_same(now, was) else now for now, was, ours in triples)
        return new

    def _stop_sharing_with_strangers(self, entry: Entry, kind: type[Record], live: Record) -> None:
        """Unshare the fields from each entry whose entity does not share `live` in the world."""
        fields = entry.components.get(kind)
        if fields is None or id(fields) in self._checked_fields:
            return
        self._checked_fields.add(id(fields))
        theirs = dict(fields)
        for entity in self._document.index.sharers(kind, fields):
            if (component_of(entity, kind) or live) is not live:
                self._touched.add(entity)
                self._writes.set(self._entries[entity].components, kind, theirs)

    def _include_references(self, component: object) -> None:
        links = links_of(component) if isinstance(component, Record) else None
        for entity in entities_in(component) if links is None else links.values():
            if esper.entity_exists(entity):
                self._entry(entity)

    def _set_own_field(self, entity: int, entry: Entry, kind: type, name: str, value: Any) -> None:
        if kind not in entry.own and (given := _given(entity, kind)) is not None:
            self._writes.set(entry.own, kind, remapped_copy(given, {}))
            self._writes.set(entry.overridden, kind, [])
        if (own := entry.own.get(kind)) is None:
            self.set_component(entity, kind)
            return
        if (names := entry.overridden.get(kind)) is not None and name not in names:
            self._writes.set(entry.overridden, kind, [*names, name])

        def put(new: object) -> object:
            old = getattr(own, name, None)
            object.__setattr__(own, name, new)  # the class may be frozen
            return old

        self._writes.make(put, remapped_copy(value, {}))
        self._include_references(own)

    def _follow_inheritance(self, root: int, kind: type[Record]) -> None:
        """Copy such components of the parts again, now that their root gives another or none."""
        instances.sync_parts(root)
        for part, now in self._capture().entities([root]).items():
            if part != root and (entry := self._entries.get(part)):
                self._touched.add(part)
                self._writes.set(entry.components, kind, now.components.get(kind, ABSENT))
                self._writes.set(entry.unchanged, kind, now.unchanged.get(kind, ABSENT))

    def _is_inherited(self, entry: Entry, component: Record) -> bool:
        """Return whether a part has this component from its root, whose entry then holds it."""
        instance = entry.part_of and instances.instance_of(entry.part_of.root)
        return bool(instance and any(component is it for it in instance.inherited.values()))


def engine_class(kind: type) -> type[Record]:
    return next(it for it in COMPONENTS if issubclass(kind, it))


def _given(entity: int, kind: type) -> object:
    """Return one of the game's components as a prefab gave it to a part, or None."""
    given = component_of(entity, instances.FromPrefab)
    return given.own.get(kind) if given else None


def _fields_to_write(entry: Entry, kind: type[Record], component: Record) -> Iterable[str]:
    """Return the fields that differ from the model's, or else from the defaults."""
    if not (entry.part_of and entry.is_modelled(kind)):
        return changed_values(component)
    root, _, number = entry.part_of
    instance = instances.instance_of(root)
    return changed_fields(instance, root, number, component, kind) if instance else fields_of(kind)


def _is_same(first: float, second: float) -> bool:
    """Compare two numbers of a vector, which a drag along another axis changes by rounding."""
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)
