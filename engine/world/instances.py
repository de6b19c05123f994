"""Instantiates models: an entity whose MeshRef is a model gets its parts as child entities."""

from dataclasses import dataclass, field
from typing import Any

import esper
import numpy as np

from engine.components import LightComponent, Material, MeshRef, Record, ShadowCaster, Transform
from engine.components.animation import Rig, Rigged
from engine.components.fields import ObjectField
from engine.components.mesh_ref import model_of
from engine.components.model import TOP, Model, Part, Prefab
from engine.components.record import clones, row_of
from engine.components.transform import write_parents
from engine.maths.arrays import Ints
from engine.resources.deforming import Skin
from engine.world.engine_owned import EngineOwned
from engine.world.journal import component_of

# What the root shares with its parts, and what a part must have to get it.
INHERITED: dict[type[Record], tuple[type[Record], ...]] = {
    Material: (MeshRef,),
    ShadowCaster: (MeshRef, LightComponent),
}


@dataclass(eq=False)
class Instance:
    """One instantiated model: the entities of its parts, and the components that they got."""

    model: Model
    entities: Ints  # one for each part; the game may have deleted some
    copies: dict[Record, Record]  # this instance's copy of each of the model's components
    inherited: dict[type[Record], Record | None] = field(default_factory=dict)

    def given(self, part: Part, kind: type[Record]) -> Record | None:
        """Return the component that the engine gave a part. The game may have replaced it."""
        shared = None if kind in part.keeps else self.inherited.get(kind)
        if shared and any(map(part.get, INHERITED[kind])):
            return shared
        pattern = part.get(kind)
        return self.copies[pattern] if pattern else None


class _AnyInstance(ObjectField[Instance | None, Instance | None]):
    rule = "an Instance"


class Instanced(Record):
    """Marks the root entity of an instantiated model, and holds its `Instance`."""

    __slots__ = ()

    instance: _AnyInstance = _AnyInstance(None)


@dataclass(frozen=True)
class Pieces:
    """Lists the children that draw a light's mesh, when that has one for each of its materials."""

    entities: Ints


@dataclass(frozen=True)
class FromPrefab:
    """Remembers what a prefab gave one of its parts that differs from copy to copy."""

    own: dict[type, object]  # the game's components, as they were made
    links: dict[tuple[type[Record], str], int]  # the engine's fields that refer to entities


class _AnyRecord(ObjectField[Any, Record | None]):
    rule = "a component"


class DrawnAs(Record):
    """Holds what a Sprite or a Label is drawn with. The Scene takes them for the entity's own."""

    __slots__ = ()

    mesh: _AnyRecord = _AnyRecord(None)  # a MeshRef
    material: _AnyRecord = _AnyRecord(None)
    source: _AnyRecord = _AnyRecord(None)  # the Sprite or Label; a copy of the entity has another


# The engine's, and neither shown nor saved.
BOOKKEEPING = (Instanced, Pieces, Rigged, EngineOwned, FromPrefab, DrawnAs)


def instance_of(entity: int) -> Instance | None:
    """Return the model instance whose root is this entity, or None."""
    instanced = component_of(entity, Instanced)
    return instanced.instance if instanced else None


def parts_of(entity: int) -> list[int]:
    """Return the other entities that make up an entity's model or mesh, if there are any."""
    group = instance_of(entity) or component_of(entity, Pieces)
    return group.entities.tolist() if group else []


def parent_from_prefab(part: int) -> int | None:
    """Return the parent that a prefab gave a part in the place of the model's, if it did."""
    given = component_of(part, FromPrefab)
    return given.links.get((Transform, "parent")) if given else None


def sync_parts(root: int) -> None:
    """Create, replace or delete an entity's model parts to match the components that it has now."""
    reference, instance = component_of(root, MeshRef), instance_of(root)
    model = model_of(reference) if reference else None
    has_transform = component_of(root, Transform) is not None
    if instance and not (instance.model is model and has_transform):
        for entity in filter(esper.entity_exists, instance.entities.tolist()):
            esper.delete_entity(entity, immediate=True)
        esper.remove_component(root, Instanced)
        instance = None
    if model:
        if not has_transform:
            esper.add_component(root, Transform())
        _pass_on_inherited(root, instance or _instantiate(root, model))


def _instantiate(root: int, model: Model) -> Instance:
    """Create an entity under `root` for each of a model's parts."""
    copies = dict(zip(model.components, clones(model.components), strict=True))
    created = [esper.create_entity(*(copies[c] for c in part.components)) for part in model.parts]
    entities = np.array(created, np.int64)
    rows = [row_of(copies[place]) for part in model.parts if (place := part.get(Transform))]
    placed = (part for part in model.parts if part.get(Transform))
    parents = [root if part.parent == TOP else created[part.parent] for part in placed]
    write_parents(rows, parents)

    rigs: dict[Skin, Rigged] = {}
    for part, entity in zip(model.parts, created, strict=True):
        if skin := part.skin:
            if skin not in rigs:
                rigs[skin] = Rigged(Rig(skin, entities[skin.joints]))
            esper.add_component(entity, rigs[skin])
        if len(part.pieces) > 0 and part.get(LightComponent) is not None:
            esper.add_component(entity, Pieces(entities[part.pieces]))
    instance = Instance(model, entities, copies)
    esper.add_component(root, Instanced(instance))
    for number in model.absent:
        esper.delete_entity(created[number], immediate=True)
    if isinstance(model, Prefab):
        for part, entity in zip(model.parts, created, strict=True):
            if part.get(MeshRef):
                sync_parts(entity)
        model.finish(root, entities)
    return instance


def _pass_on_inherited(root: int, instance: Instance) -> None:
    """Give the root's `INHERITED` components to the parts, except where the game set its own."""
    for kind in INHERITED:
        if (shared := component_of(root, kind)) is instance.inherited.get(kind):
            continue
        untouched = [
            (part, entity)
            for part, entity in zip(instance.model.parts, instance.entities.tolist(), strict=True)
            if esper.entity_exists(entity)
            and component_of(entity, kind) is instance.given(part, kind)
        ]
        instance.inherited[kind] = shared
        for part, entity in untouched:
            if component := instance.given(part, kind):
                esper.add_component(entity, component, type_alias=kind)
            elif esper.has_component(entity, kind):
                esper.remove_component(entity, kind)
