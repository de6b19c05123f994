"""Repeats one of the sandbox's edits in a scene document."""

import copy
import itertools
import math
import re
import secrets
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any, NamedTuple

import esper
import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from engine.components import COMPONENTS, Material, MeshRef, Name, Record, Transform
from engine.components.fields import LiveVector
from engine.components.record import changed_values, fields_of
from engine.components.settings import Settings
from engine.components.transform import local_fields, transform_of, world_pose
from engine.loaders.scene.capture import Capture
from engine.loaders.scene.document import (
    POSE_FIELDS,
    Entry,
    ModelParts,
    PartOf,
    SceneDocument,
    stored_value,
)
from engine.loaders.scene.entity_fields import entities_in, links_in, links_of, remapped_copy
from engine.loaders.scene.format import Fields
from engine.loaders.scene.own_changes import differing_fields
from engine.loaders.scene.parts import changed_fields
from engine.loaders.scene.reader import unused_entity
from engine.maths import glm_helpers
from engine.maths.arrays import Floats, Ints
from engine.sandbox.reparenting import fields_under
from engine.world import instances
from engine.world.journal import component_of

_ABSENT = object()


class Cells(NamedTuple):
    """What one field of many entities was and is, as its table stores it."""

    entities: Ints
    parents: Ints  # in the world; 0 for none
    old: NDArray[Any]
    new: NDArray[Any]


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
        self._checked_fields: set[int] = set()
        self._touched: set[int] = set()  # whose parents or components may have been replaced
        self.is_left_out = self.copies_whole_vectors = False
        self._set(vars(document), "state", {})  # the systems' saved state is now out of date

    def swap(self) -> None:
        """Undo the changes, or redo them if they are undone."""
        self._replaced = [(put(value), put) for value, put in reversed(self._replaced)]
        self.finish()

    def finish(self) -> None:
        """Bring the document's index up to date with the changes."""
        self._document.index.note(self._touched)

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
        if isinstance(component, Material) and name in ("shader", "params"):
            self._set_shader_fields(entry, component, old if name == "params" else None)
            return
        value: Any = stored_value(component, name)
        if kind is Transform and name == "parent":
            self._prepare_parent(entity, value)
        elif not self.copies_whole_vectors:
            value = self._authored_value(entry, component, name, value, old)
        self._stop_sharing_with_strangers(entry, kind, component)
        self._set(self._fields(entry, kind), name, value)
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
            is_quick &= (_column(written, name, field.default) == cells.old).all(axis=1)
        if is_pose:
            is_quick &= np.array([it.get("parent") or 0 for it in written]) == cells.parents
        new = cells.new[is_quick]
        values = zip(*new.T.tolist(), strict=True) if is_vector or is_pose else None
        quick = list(itertools.compress(written, is_quick.tolist()))
        self._set_in_each(quick, name, list(values or map(field.decode, new.tolist())))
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
            self._set(entry.own, kind, remapped_copy(own[kind], {}) if kind in own else _ABSENT)
            if (given := _given(entity, kind)) is not None:
                names = differing_fields(own[kind], given) if kind in own else None
                self._set(entry.overridden, kind, names)
            self._include_references(own.get(kind))
            return
        kind = engine_class(kind)
        if component := component_of(entity, kind):
            written = _fields_to_write(entry, kind, component)
            self._set(entry.components, kind, {it: stored_value(component, it) for it in written})
            self._include_references(component)
        else:
            self._set(entry.components, kind, None if entry.part_of else _ABSENT)
        if entry.parts and kind in instances.INHERITED:
            self._follow_inheritance(entity, kind)

    def drop_override(self, entity: int, kind: type, name: str | None) -> None:
        """Let a part follow its model again: in one field, or with no `name`, a whole component."""
        if not ((entry := self._entry(entity)) and entry.part_of):
            return
        if not issubclass(kind, COMPONENTS):
            names = [it for it in entry.overridden.get(kind) or () if name and it != name]
            self._set(entry.overridden, kind, names or _ABSENT)
            if not names:
                self._set(entry.own, kind, _ABSENT)
        elif name and len(fields := entry.components.get(kind) or {}) > 1:
            self._set(fields, name, _ABSENT)
        else:
            self._set(entry.components, kind, _ABSENT)
            self._set(entry.unchanged, kind, _ABSENT)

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
            self._prepare_parent(entity, parent)
            local = local_fields(self._document.pose(parent), self._document.pose(entity))
            for name, value in {"parent": parent, **local}.items():
                self._set(self._fields(entry, Transform), name, value)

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
            local = {name: _column(written, name, defaults[name].default) for name in POSE_FIELDS}
            new = fields_under(self._document.pose(parent), self._document.pose(old), local)
            if new is None:
                for entity in members:
                    self.reparent(entity, parent)
                continue
            self._touched.update(members)
            self._set_in_each(written, "parent", [parent] * len(written))
            for name, column in new.items():
                self._set_in_each(written, name, list(zip(*column.T.tolist(), strict=True)))

    def add(self, entities: Iterable[int]) -> None:
        """Copy entities that the document lacks, with their models' parts and their ancestors."""
        for entity, entry in self._capture().entities(entities).items():
            if entity not in self._entries:
                entry.own, entry.is_optional = entry.own and remapped_copy(entry.own, {}), False
                if entry.id is None and not entry.part_of:
                    entry.id = new_id(entry)
                self._put_entry(entity, entry)
                self._prepare_parent(entity, entry.parent)

    def duplicate(self, tops: list[int], twins: Mapping[int, int], shared: type | None) -> None:
        """Copy some entities' families as the document has them. `twins` has the world's copies."""
        tops = [top for top in tops if esper.entity_exists(twins[top])]
        family = self._document.family(*(top for top in tops if top in self._entries))
        twins = {member: twins.get(member) or unused_entity() for member in family}
        own = remapped_copy({it: own for it in family if (own := self._entries[it].own)}, twins)
        copies: dict[int, Fields | None] = {}  # by the address of the original, to keep sharing
        models: dict[int, ModelParts] = {}
        for member in family:
            old = self._entries[member]
            if old.part_of and old.part_of.root not in twins:
                new = self._without_its_model(member, twins[member])
            else:
                fields = {
                    kind: copies.setdefault(id(it), it if kind is shared else copy.copy(it))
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
                if copied is not None:
                    copied |= {
                        name: twins.get(it, it) for name, it in links_in(kind, copied).items()
                    }
            new.own = new.own | own.get(member, {})
            self._put_entry(twins[member], new)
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
            self._set_in_each(entries, "is_deleted", [not esper.entity_exists(it) for it in known])
            self._keep_survivors(living)

    def _living_under(self, tops: list[int]) -> set[int]:
        """Return the living entities that deleting these would take from the document."""
        document = self._document
        lost = set(document.family(*filter(document.is_living, tops)))
        moved_out = [it for it in lost if self._entries[it].parent not in lost]
        lost.update(document.family(*filter(document.is_living, moved_out)))
        return {it for it in lost if not self._entries[it].is_deleted}

    def _keep_survivors(self, lost: set[int]) -> None:
        """Keep the entities that a deletion took from the document but that the world still has."""
        survivors = set(filter(esper.entity_exists, lost))
        gone = lost - survivors
        for entity in sorted(survivors):
            entry = self._entries[entity]
            if entry.part_of and entry.part_of.root in gone:
                self._put_entry(entity, freed := self._without_its_model(entity, entity))
                if freed.parts and freed.parts.model.base:
                    self._keep_prefabs_changes(entity, freed)
                for child in map(self._entries.__getitem__, self._document.index.children(entity)):
                    if child.given_parent == entity:  # which its prefab no longer has
                        self._set(self._fields(child, Transform), "parent", entity)
                        self._set(vars(child), "is_optional", False)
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
                self._put_entry(part, entry)

    def _without_its_model(self, part: int, live: int) -> Entry:
        """Return a part as an entity of its own, which is `live` in the world."""
        old, new = self._entries[part], self._capture().entities([live]).get(live, Entry())
        pose = {name: old.value(Transform, name) for name in POSE_FIELDS}
        new.components[Transform] = pose | {"parent": old.parent}
        new.own = remapped_copy(new.own, {}) | old.own
        return new

    def _set_shader_fields(self, entry: Entry, live: Material, old_params: Fields | None) -> None:
        """Copy the params that differ from `old_params`, or else the shader with all of them."""
        self._stop_sharing_with_strangers(entry, Material, live)
        fields = self._fields(entry, Material)
        params: Any = stored_value(live, "params")
        if old_params is None or self.copies_whole_vectors or fields.get("shader") != live.shader:
            self._set(fields, "shader", live.shader)
        else:
            same = [name for name, it in old_params.items() if live.params.get(name) == it]
            edited = (params.keys() | old_params.keys()).difference(same)
            authored = {
                name: it for name, it in fields.get("params", {}).items() if name not in edited
            }
            params = authored | {name: it for name, it in params.items() if name in edited}
        self._set(fields, "params", params)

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
                self._set(self._entries[entity].components, kind, theirs)

    def _prepare_parent(self, entity: int, parent: int | None) -> None:
        """Make the document able to have `parent` over `entity`, as the world has."""
        self._include(parent)
        if parent is None or parent not in self._entries:
            return
        if not (above := self._entries[parent]).has(Transform):  # it got one in play
            self._set(above.components, Transform, {})
        line = self._document.lineage(parent)
        if entity in line:  # in play, the new parent stopped being its descendant
            self.reparent(line[line.index(entity) - 1], None)

    def _include_references(self, component: object) -> None:
        links = links_of(component) if isinstance(component, Record) else None
        for entity in entities_in(component) if links is None else links.values():
            if esper.entity_exists(entity):
                self._entry(entity)

    def _entry(self, entity: int) -> Entry | None:
        if self._adopts:
            self._include(entity)
        entry = self._entries.get(entity)
        if entry and entry.part_of and not self._document.is_current_part(entry):
            entry = None  # play gave its root this model
        if entry:
            self._touched.add(entity)
            self._set(vars(entry), "is_optional", False)
        self.is_left_out |= not entry
        return entry

    def _put_entry(self, entity: int, entry: Entry) -> None:
        self._touched.add(entity)
        self._set(self._entries, entity, entry)

    def _include(self, entity: int | None) -> None:
        if entity is not None and entity not in self._entries and esper.entity_exists(entity):
            self.add([_root_of(entity)])

    def _fields(self, entry: Entry, kind: type[Record]) -> dict[str, Any]:
        if (fields := entry.components.get(kind)) is None:
            self._set(entry.components, kind, fields := entry.unchanged.get(kind, {}))
        return fields

    def _set_own_field(self, entity: int, entry: Entry, kind: type, name: str, value: Any) -> None:
        if kind not in entry.own and (given := _given(entity, kind)) is not None:
            self._set(entry.own, kind, remapped_copy(given, {}))
            self._set(entry.overridden, kind, [])
        if (own := entry.own.get(kind)) is None:
            self.set_component(entity, kind)
            return
        if (names := entry.overridden.get(kind)) is not None and name not in names:
            self._set(entry.overridden, kind, [*names, name])

        def put(new: object) -> object:
            old = getattr(own, name, None)
            object.__setattr__(own, name, new)  # the class may be frozen
            return old

        self._replaced.append((put(remapped_copy(value, {})), put))
        self._include_references(own)

    def _follow_inheritance(self, root: int, kind: type[Record]) -> None:
        """Copy such components of the parts again, now that their root gives another or none."""
        instances.sync_parts(root)
        for part, now in self._capture().entities([root]).items():
            if part != root and (entry := self._entries.get(part)):
                self._touched.add(part)
                self._set(entry.components, kind, now.components.get(kind, _ABSENT))
                self._set(entry.unchanged, kind, now.unchanged.get(kind, _ABSENT))

    def _is_inherited(self, entry: Entry, component: Record) -> bool:
        """Return whether a part has this component from its root, whose entry then holds it."""
        instance = entry.part_of and instances.instance_of(entry.part_of.root)
        return bool(instance and any(component is it for it in instance.inherited.values()))

    def _set(self, mapping: MutableMapping[Any, Any], key: object, value: object) -> None:
        # A key that is put back takes its old place, since files are written in this order.
        keys = list(mapping) if value is _ABSENT and key in mapping else [key]
        later = keys[keys.index(key) + 1 :]

        def put(new: object) -> object:
            old = mapping.get(key, _ABSENT)
            if new is _ABSENT:
                mapping.pop(key, None)
            else:
                mapping[key] = new
                mapping.update({it: mapping.pop(it) for it in later if it in mapping})
            return old

        self._replaced.append((put(value), put))

    def _set_in_each(self, mappings: list[dict[str, Any]], key: str, values: list[Any]) -> None:
        def put(new: Any) -> object:
            old = [mapping.get(key, _ABSENT) for mapping in mappings]
            for mapping, value in zip(mappings, new, strict=True):
                if value is _ABSENT:
                    mapping.pop(key, None)
                else:
                    mapping[key] = value
            return old

        self._replaced.append((put(values), put))


def engine_class(kind: type) -> type[Record]:
    return next(it for it in COMPONENTS if issubclass(kind, it))


def new_id(like: Entry) -> str:
    """Return an id that no entity has had, so that a copy of the scene can tell its parts apart."""
    name = (like.components.get(Name) or {}).get("text") or like.id
    mesh = (like.components.get(MeshRef) or {}).get("mesh")
    stem = re.sub(r"-[0-9a-f]{8}$", "", name or (mesh if isinstance(mesh, str) else "entity"))
    return f"{stem[:24]}-{secrets.token_hex(4)}"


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


def _column(written: list[Fields], name: str, default: tuple[float, ...]) -> Floats:
    """Return a vector field of some entries as an array. A file may give one number for all."""
    values = [fields.get(name, default) for fields in written]
    rows = [(it,) * len(default) if isinstance(it, int | float) else it for it in values]
    numbers = itertools.chain.from_iterable(rows)
    return np.fromiter(numbers, float, len(rows) * len(default)).reshape(-1, len(default))


def _is_same(first: float, second: float) -> bool:
    """Compare two numbers of a vector, which a drag along another axis changes by rounding."""
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)


def _root_of(entity: int) -> int:
    """Return the entity whose model has this one as a part, or else this one."""
    for root, instanced in esper.get_component(instances.Instanced):
        if instanced.instance and entity in instanced.instance.entities:
            return _root_of(root)
    return entity
