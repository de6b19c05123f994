"""Every change that the sandbox makes to a world, with its opposite."""

import copy
import dataclasses
import functools
from collections.abc import Callable
from typing import Any, cast

import esper
import numpy as np
from pyglm import glm

from engine import poses
from engine.components import MeshRef, Record, Transform
from engine.components.animation import Rigged
from engine.components.record import clones
from engine.components.transform import position_towards, rotation_towards, transform_of, world_pose
from engine.loaders.scene_format import SceneId
from engine.sandbox.history import Act, History
from engine.world import instances, journal
from engine.world.loans import Loan
from engine.world.scene import Scene

Family = dict[int, dict[type, Any]]  # entities and their components


class Edits:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.history = History()

    def assign(self, component: object, name: str, value: object) -> None:
        old = read(component, name)
        label = f"{type(component).__name__}.{name}"
        act, opposite = (functools.partial(setattr, component, name, it) for it in (value, old))
        if (
            isinstance(component, MeshRef)
            and name == "mesh"
            and MeshRef(cast(Any, value)).mesh != old
        ):
            scene = self._scene
            roots = scene.entities[scene.rows(MeshRef) == component._row].tolist()
            self._remodel(label, roots, act, opposite)
        else:
            self.history.do(label, act, opposite, subject=(id(component), name))

    def put(self, entity: int, kind: type, component: object | None) -> None:
        """Add or replace a component; with None, remove it."""
        old = journal.components_of(entity).get(kind)
        verb = "remove" if component is None else "add" if old is None else "change"
        act, opposite = (functools.partial(_put, entity, kind, it) for it in (component, old))
        if kind is MeshRef:
            self._remodel(f"{verb} MeshRef", [entity], act, opposite)
        else:
            self.history.do(f"{verb} {kind.__name__}", act, opposite, subject=(entity, kind))

    def create(self, label: str, make: Callable[[], int]) -> int:
        entity, gone = make(), Family()
        self.history.do(label, lambda: _restore(gone), lambda: self._remove(entity, gone))
        return entity

    def delete(self, entity: int) -> None:
        gone = Family()
        self.history.do("delete", lambda: self._remove(entity, gone), lambda: _restore(gone))

    def duplicate(self, entity: int) -> int:
        return self.create("duplicate", lambda: self._copy(entity))

    def reparent(self, entity: int, parent: int | None) -> None:
        """It stays where it is in the world, as far as a Transform can say so."""
        transform = transform_of(entity)
        if transform is None:
            raise ValueError("only an entity with a Transform can have a parent")
        linear, position = world_pose(transform)
        self.assign(transform, "parent", parent)
        above, _ = world_pose(None if parent is None else transform_of(parent))
        self.assign(transform, "position", position_towards(transform, position))
        self.assign(transform, "rotation", rotation_towards(transform, poses.orientation(linear)))
        turn = glm.mat3_cast(glm.dquat(*read(transform, "rotation")))
        unturned = np.array(glm.transpose(turn) * poses.undone(above) * linear)
        self.assign(transform, "scale", unturned.diagonal().tolist())

    def _remodel(self, label: str, roots: list[int], act: Act, opposite: Act) -> None:
        """A model's parts are put aside as they are, with all that hangs from them."""
        aside: dict[int, tuple[object, Family]] = {}

        def swap(change: Act) -> None:
            self._scene.sync()
            leaving = {root: self._parts_of(root) for root in roots if instances.instance_of(root)}
            change()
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

        self.history.do(label, lambda: swap(act), lambda: swap(opposite))

    def _parts_of(self, root: int) -> tuple[object, Family]:
        family = Family()
        for part in instances.body_of(root):
            if part not in family:
                family |= {it: dict(journal.components_of(it)) for it in self._family(part)}
        return journal.component_of(root, instances.Instanced), family

    def _family(self, entity: int) -> list[int]:
        self._scene.sync()
        slot = self._scene.slot_of(entity)
        if slot is None:
            return [entity] * esper.entity_exists(entity)
        return sorted(self._scene.entities[self._scene.family_of(slot)].tolist())

    def _remove(self, entity: int, into: Family) -> None:
        for member in self._family(entity):
            into[member] = dict(journal.components_of(member))
            esper.delete_entity(member, immediate=True)

    def _copy(self, entity: int) -> int:
        twins: dict[int, int] = {}
        family = self._family(entity)
        modelled = {part for root in family for part in instances.body_of(root)}
        for member in family:
            if member not in modelled or member == entity:
                kept = (
                    it for kind, it in journal.components_of(member).items() if kind not in _OWN
                )
                twins[member] = esper.create_entity(*map(_clone, kept))
                _copy_parts(member, twins)
        for member, twin in twins.items():
            old, new = transform_of(member), transform_of(twin)
            if old and new and old.parent in twins:
                Transform._table.write("parent", new._row, twins[old.parent])
        return twins[entity]


_OWN = (SceneId, instances.Instanced, instances.Pieces, Loan)  # that no copy may share


def read(component: object, name: str) -> Any:
    """In a form that can be assigned back with no loss."""
    if isinstance(component, Record) and name in component._fields:
        return component._fields[name].exact(component)
    return getattr(component, name)


def is_frozen(component: Any) -> bool:
    return (
        dataclasses.is_dataclass(component) and vars(type(component))["__dataclass_params__"].frozen
    )


def _clone(component: object) -> object:
    if not isinstance(component, Record):
        try:
            return copy.deepcopy(component)
        except TypeError as error:
            raise ValueError(f"a {type(component).__name__} cannot be copied: {error}") from None
    [twin] = clones([component])
    if hasattr(component, "__dict__"):
        vars(twin).update(vars(component))
    return twin


def _copy_parts(root: int, twins: dict[int, int]) -> None:
    """The twin gets the model's parts, changed as the original's were."""
    instances.follow(twins[root])
    theirs, ours = instances.instance_of(root), instances.instance_of(twins[root])
    if not (theirs and ours):
        return
    for old, new in zip(theirs.entities.tolist(), ours.entities.tolist(), strict=True):
        if not esper.entity_exists(old):
            esper.delete_entity(new, immediate=True)
            continue
        twins[old], wanted = new, journal.components_of(old)
        for kind in journal.components_of(new).keys() - wanted.keys():
            esper.remove_component(new, kind)
        for kind, component in wanted.items():
            is_models = kind is Rigged or component is theirs.inherited.get(kind)
            if not (is_models or kind in _OWN):
                esper.add_component(new, _clone(component), kind)
        _copy_parts(old, twins)


def _put(entity: int, kind: type, component: object | None) -> None:
    """The game may have changed the entity since, or deleted it."""
    if not esper.entity_exists(entity):
        return
    if component is not None:
        esper.add_component(entity, component, kind)
    elif esper.has_component(entity, kind):
        esper.remove_component(entity, kind)


def _restore(family: Family) -> None:
    for entity, components in family.items():
        if not journal.is_stored(entity):
            journal.bring_back(entity, components)
    for transform in filter(None, map(transform_of, family)):
        if transform.parent is not None and transform_of(transform.parent) is None:
            transform.parent = None
    family.clear()
