"""Makes the sandbox's edits to the world, so that each can be undone and saved."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

import esper
import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.components import COMPONENTS, Material, MeshRef, Record, Transform
from engine.components.record import changed_values, fields_of, row_of, table_of
from engine.components.settings import Settings
from engine.components.table import Columns
from engine.components.transform import NO_PARENT, lineage, local_fields, transform_of, world_pose
from engine.core.counting import counted
from engine.core.errors import ShaderError
from engine.maths.arrays import Ints
from engine.sandbox import selection
from engine.sandbox.authoring import Authoring, Change
from engine.sandbox.document_edit import Cells, DocumentEdit, engine_class
from engine.sandbox.duplication import duplicate
from engine.sandbox.history import Act, History
from engine.sandbox.reparenting import fields_under
from engine.sandbox.selection import distinct, find_rows, topmost
from engine.world import instances, journal
from engine.world.scene import Scene

Family = dict[int, dict[type, Any]]  # entities and their components


class Edits:
    """Makes each edit in the world, and records it for undoing and for the level's file."""

    def __init__(self, scene: Scene, authoring: Authoring) -> None:
        self._scene = scene
        self.history = History(authoring)
        self._first_cells: dict[object, NDArray[Any]] = {}  # before the gesture that is under way

    def assign(self, component: object, name: str, value: object) -> None:
        """Set a field of a component, or of the settings."""
        self.assign_all([component], name, value)

    def assign_all(self, components: Iterable[object], name: str, value: object) -> None:
        """Set a field of several components of one class. If one refuses, none changes."""
        by_address = {id(it): it for it in components}
        olds = {address: read(it, name) for address, it in by_address.items()}
        first, owners = next(iter(by_address.values())), self._owners(by_address)
        label = f"{type(first).__name__}.{name}"
        is_unchosen = isinstance(first, Settings) and name not in changed_values(first)

        def opposite(count: int | None = None) -> None:
            for address, component in itertools.islice(by_address.items(), count):
                put = _unchoose if is_unchosen else setattr
                put(component, name, olds[address])

        def act() -> None:
            for done, component in enumerate(by_address.values()):
                try:
                    setattr(component, name, value)
                except Exception:
                    opposite(done)
                    raise

        def change(edit: DocumentEdit) -> None:
            if isinstance(first, Settings):
                edit.set_setting(first, name)
            for entity, kind, component in owners:
                edit.set_field(entity, kind, component, name, olds[id(component)])

        is_mesh = isinstance(first, MeshRef) and name == "mesh"
        if is_mesh and {*olds.values()} != {MeshRef(cast(Any, value)).mesh}:
            self._remodel(label, [entity for entity, _, _ in owners], act, opposite, change)
        else:
            self.history.do(label, act, opposite, change, subject=(*by_address, name))

    def write(self, entities: Ints, kind: type[Record], name: str, cells: ArrayLike) -> None:
        """Set a field of many entities at once, to valid values as its table stores them.

        It is for fields that hold only numbers, and not for `Transform.parent`.
        """
        scene, table = self._scene, table_of(kind)
        old = table.columns[name].take(find_rows(scene, entities, kind), axis=0)
        new = np.broadcast_to(np.array(cells, old.dtype), old.shape)
        subject = kind, name, hash(entities.tobytes())
        first = self._first_cells[kind, name] if self.history.is_deferring(subject) else old
        self._first_cells[kind, name] = first

        def put(values: NDArray[Any]) -> None:
            rows = find_rows(scene, entities, kind)
            if not rows.all():  # the game has deleted some
                rows, values = rows[rows > 0], values[rows > 0]
            is_run = len(rows) > 0 and bool((np.diff(rows) == 1).all())  # a slice is far quicker
            table.write(name, slice(rows[0], rows[-1] + 1) if is_run else rows, values)

        def change(edit: DocumentEdit) -> None:
            rows = find_rows(scene, entities, kind)
            index_by_row = np.full(len(table.columns[name]), -1)
            index_by_row[rows[rows > 0]] = np.flatnonzero(rows)
            indices = index_by_row[scene.rows(kind)]
            owners = np.flatnonzero(indices >= 0)  # with those that share the components
            parents = table_of(Transform).columns["parent"][scene.rows(Transform)[owners]]
            was, now = first[indices[owners]], new[indices[owners]]
            edit.set_cells(kind, name, Cells(scene.entities[owners], parents, was, now))

        label = f"{kind.__name__}.{name}"
        self.history.do(label, lambda: put(new), lambda: put(old), change, subject, defers=True)

    def assign_shader(self, material: Material, shader: Any) -> None:
        """Set a material's shader, and drop the params that do not suit it."""
        trial = Material(shader=shader)
        for name, value in material.params.items() if shader else ():
            with contextlib.suppress(ShaderError):
                trial.params[name] = value
        if len(trial.params) < len(material.params):
            self.assign(material, "params", {name: material.params[name] for name in trial.params})
        self.assign(material, "shader", shader)

    def assign_frozen(self, entity: int, component: Any, name: str, value: object) -> None:
        """Set a field of a frozen dataclass, by replacing the component."""
        kind, new = type(component), dataclasses.replace(component, **{name: value})
        self.history.do(
            f"{kind.__name__}.{name}",
            functools.partial(_put, entity, kind, new),
            functools.partial(_put, entity, kind, component),
            lambda edit: edit.set_field(entity, kind, esper.try_component(entity, kind), name),
            subject=(entity, kind, name),
        )

    def put(self, entity: int, kind: type, component: object | None) -> None:
        """Add or replace a component; with None, remove it."""
        self.put_all(kind, {entity: component})

    def put_all(self, kind: type, components: Mapping[int, object | None]) -> None:
        """Add, replace or remove such a component on each of several entities."""
        olds = {entity: journal.components_of(entity).get(kind) for entity in components}
        first = next(iter(components))
        verb = "remove" if components[first] is None else "add" if olds[first] is None else "change"

        def put(given: Mapping[int, object | None]) -> None:
            for entity, component in given.items():
                _put(entity, kind, component)

        def change(edit: DocumentEdit) -> None:
            for entity in components:
                edit.set_component(entity, kind)

        label, act, opposite = f"{verb} {kind.__name__}", lambda: put(components), lambda: put(olds)
        if kind is MeshRef:
            self._remodel(label, list(components), act, opposite, change)
        else:
            self.history.do(label, act, opposite, change, subject=(*components, kind))

    def create(self, label: str, make: Callable[[], int]) -> int:
        """Make an entity, and return it."""
        entity = make()
        self._note_creation(label, [entity], lambda edit: None)
        return entity

    def create_all(self, label: str, make: Callable[[], list[int]]) -> list[int]:
        """Make several entities, and return those of them that are under none of the others."""
        tops = self._tops(make())
        self._note_creation(label, tops, lambda edit: None)
        return tops

    def delete(self, entities: ArrayLike) -> None:
        """Delete one entity or many, and all that is under them."""
        gone, tops = Family(), self._tops(entities)
        self.history.do(
            "delete",
            lambda: self._remove(tops, gone),
            lambda: _restore(gone),
            lambda edit: edit.follow_existence(
                tops, functools.partial(selection.family, self._scene)
            ),
        )

    def duplicate(self, entity: int) -> int:
        """Copy an entity and all that is under it, and return the copy."""
        return self.duplicate_all([entity])[entity]

    def duplicate_all(self, entities: ArrayLike, shared: type | None = None) -> dict[int, int]:
        """Copy entities and all that is under them, and return each one's copy."""
        tops = self._tops(entities)
        twins = duplicate(set(tops), self._family(tops), shared)
        copies = [twins[top] for top in tops]
        self._note_creation("duplicate", copies, lambda edit: edit.duplicate(tops, twins, shared))
        return twins

    def reparent(self, entity: int, parent: int | None) -> None:
        """Change an entity's parent. It keeps its pose in the world, as far as a Transform can."""
        transform = transform_of(entity)
        if transform is None:
            raise ValueError("only an entity with a Transform can have a parent")
        above = world_pose(None if parent is None else transform_of(parent))
        new = {"parent": parent, **local_fields(above, world_pose(transform))}
        old = {name: read(transform, name) for name in new}

        def write(fields: dict[str, Any]) -> None:
            for name, value in fields.items():
                setattr(transform, name, value)

        self.history.do(
            "Transform.parent",
            lambda: write(new),
            lambda: write(old),
            lambda edit: edit.reparent(entity, transform.parent),
        )

    def reparent_all(self, entities: Ints, parent: int | None) -> None:
        """Give one parent to many entities, of which none is under another, as one undo step."""
        rows, table = find_rows(self._scene, entities, Transform), table_of(Transform)
        above = None if parent is None else transform_of(parent)
        if not rows.all() or (parent is not None and above is None):
            raise ValueError("only an entity with a Transform can have a parent, or be one")
        if np.isin(rows, [row_of(it) for it in lineage(above)]).any():
            raise ValueError("an entity cannot go under itself: parents may not form a cycle")
        olds = table.columns["parent"][rows]
        with self.history.group("Transform.parent"):
            for old in np.unique(olds[olds != (parent or NO_PARENT)]).tolist():
                siblings, local = entities[olds == old], table.take(rows[olds == old])
                new = fields_under(world_pose(above), world_pose(transform_of(old)), local)
                if new is None:
                    for entity in siblings.tolist():
                        self.reparent(entity, parent)
                else:
                    self._reparent_siblings(siblings, parent, local, new)

    def _reparent_siblings(
        self, entities: Ints, parent: int | None, old: Columns, new: Columns
    ) -> None:
        new = new | {"parent": np.full(len(entities), parent or NO_PARENT)}

        def write(columns: Columns) -> None:
            rows = find_rows(self._scene, entities, Transform)
            for name in new:
                values = columns[name][rows > 0]
                if name == "parent" and len(values) and not transform_of(int(values[0])):
                    values = np.zeros_like(values)  # none, or one that the game has deleted
                table_of(Transform).write(name, rows[rows > 0], values)

        def change(edit: DocumentEdit) -> None:
            living = list(filter(transform_of, entities.tolist()))
            if transform := transform_of(next(iter(living), 0)):
                edit.reparent_all(living, transform.parent)

        self.history.do("Transform.parent", lambda: write(new), lambda: write(old), change)

    def _note_creation(self, label: str, tops: list[int], prepare: Change) -> None:
        def change(edit: DocumentEdit) -> None:
            prepare(edit)
            edit.follow_existence(tops, functools.partial(selection.family, self._scene))

        gone = Family()
        self.history.do(
            label,
            lambda: _restore(gone),
            lambda: self._remove(self._with_parts(tops), gone),
            change,
        )

    def _owners(self, by_address: Mapping[int, Any]) -> list[tuple[int, type, Any]]:
        """Return each entity that has one of these very components, with its type there, and it."""
        first = next(iter(by_address.values()))
        if isinstance(first, Settings):
            return []
        if isinstance(first, COMPONENTS):
            self._scene.sync()
            rows = self._scene.rows(engine_class(type(first)))
            by_row = {row_of(it): it for it in by_address.values()}
            slots = np.flatnonzero(np.isin(rows, list(by_row)))
            pairs = zip(self._scene.entities[slots].tolist(), rows[slots].tolist(), strict=True)
            return [(entity, type(by_row[row]), by_row[row]) for entity, row in pairs]
        kinds: set[type[object]] = journal.entities_by_type().keys() & type(first).__mro__
        return [
            (entity, kind, held)
            for kind in kinds
            for entity, held in esper.get_component(kind)
            if id(held) in by_address
        ]

    def _remodel(
        self, label: str, roots: list[int], act: Act, opposite: Act, change: Change
    ) -> None:
        """Change a mesh. A model's parts, and all that is under them, are kept for undoing."""
        aside: dict[int, tuple[object, Family]] = {}

        def swap(swap_mesh: Act) -> None:
            self._scene.sync()
            leaving = {root: self._parts_of(root) for root in roots if instances.instance_of(root)}
            swap_mesh()
            for root, (_, family) in leaving.items():
                for member in family:
                    esper.delete_entity(member, immediate=True)
                _put(root, instances.Instanced, None)
            for root, (instanced, family) in aside.items():
                if esper.entity_exists(root):
                    _restore(family)
                    _put(root, instances.Instanced, instanced)
            aside.clear()
            aside.update(leaving)

        def change_parts(edit: DocumentEdit) -> None:
            self._scene.sync()
            change(edit)
            for root in roots:
                edit.follow_model(root)

        self.history.do(label, lambda: swap(act), lambda: swap(opposite), change_parts)

    def _parts_of(self, root: int) -> tuple[object, Family]:
        family = Family()
        for part in (parts := instances.parts_of(root)):  # which grows
            parts += instances.parts_of(part)  # these may have been moved from under it
            if part not in family:
                family |= {it: dict(journal.components_of(it)) for it in self._family(part)}
        return journal.component_of(root, instances.Instanced), family

    def _with_parts(self, tops: list[int]) -> list[int]:
        """Return entities, and the parts of the models under them, wherever those were moved."""
        roots: set[int] = journal.entities_by_type().get(instances.Instanced, set())
        for member in (members := self._family(tops) if roots else tops):  # which grows
            if member in roots:
                members += instances.parts_of(member)
        return members

    def _tops(self, entities: ArrayLike) -> list[int]:
        tops: list[int] = topmost(self._scene, distinct(entities)).tolist()
        return tops

    def _family(self, entities: ArrayLike) -> list[int]:
        """Return those of the entities that exist, and all that is under them."""
        members: list[int] = selection.family(self._scene, distinct(entities)).tolist()
        return members

    def _remove(self, tops: list[int], into: Family) -> None:
        try:
            for member in counted(self._family(tops)):
                into[member] = dict(journal.components_of(member))
                esper.delete_entity(member, immediate=True)
        except BaseException:
            _restore(into)
            raise


def read(component: object, name: str) -> Any:
    """Return a field's value in a form that can be assigned back with no loss."""
    if isinstance(component, Record) and name in fields_of(component):
        return fields_of(component)[name].exact(component)
    return getattr(component, name)


def is_frozen(component: Any) -> bool:
    return (
        dataclasses.is_dataclass(component) and vars(type(component))["__dataclass_params__"].frozen
    )


def _unchoose(settings: Any, name: str, value: object) -> None:
    """Give a setting its value from before, and leave it out of saves again."""
    delattr(settings, name)
    fields_of(settings)[name].__set__(settings, value)


def _put(entity: int, kind: type, component: object | None) -> None:
    """Add, replace or remove a component, unless the game has since deleted the entity."""
    if not esper.entity_exists(entity):
        return
    if component is not None:
        esper.add_component(entity, component, kind)
    elif esper.has_component(entity, kind):
        esper.remove_component(entity, kind)


def _restore(family: Family) -> None:
    """Bring deleted entities back under their old numbers, and empty `family`."""
    for entity, components in counted(family.items()):
        if not journal.is_stored(entity):
            journal.restore_entity(entity, components)
    for transform in filter(None, map(transform_of, family)):
        if transform.parent is not None and transform_of(transform.parent) is None:
            transform.parent = None
    family.clear()
