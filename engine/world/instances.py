"""Giving each entity whose MeshRef is a model that model's parts, as entities under it."""

from dataclasses import dataclass, field

import esper
import numpy as np

from engine.components import LightComponent, Material, MeshRef, Record, ShadowCaster, Transform
from engine.components.animation import Rig, Rigged
from engine.components.fields import ObjectField
from engine.components.mesh_ref import model_of
from engine.components.model import TOP, Model, Part
from engine.components.record import clones, row_of, table_of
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
    model: Model
    entities: Ints  # one for each part; the game may have deleted some
    copies: dict[Record, Record]  # of the model's components
    inherited: dict[type[Record], Record | None] = field(default_factory=dict)

    def given(self, part: Part, kind: type[Record]) -> Record | None:
        """The component that a part has, unless the game has given it another."""
        if (shared := self.inherited.get(kind)) and any(map(part.get, INHERITED[kind])):
            return shared
        pattern = part.get(kind)
        return self.copies[pattern] if pattern else None


class _AnyInstance(ObjectField[Instance | None, Instance | None]):
    rule = "an Instance"


class Instanced(Record):
    """On the root of a model's parts."""

    __slots__ = ()

    instance: _AnyInstance = _AnyInstance(None)


@dataclass(frozen=True)
class Pieces:
    """On a part that has a light, and a mesh of several materials: a child for each."""

    entities: Ints


BOOKKEEPING = (Instanced, Pieces, Rigged, EngineOwned)  # the engine's, and neither shown nor saved


def instance_of(entity: int) -> Instance | None:
    instanced = component_of(entity, Instanced)
    return instanced.instance if instanced else None


def body_of(entity: int) -> list[int]:
    """The other entities that an entity's mesh is made of, if any."""
    group = instance_of(entity) or component_of(entity, Pieces)
    return group.entities.tolist() if group else []


def follow(root: int) -> None:
    """Make an entity's parts suit the components that it has now."""
    reference, instance = component_of(root, MeshRef), instance_of(root)
    model = model_of(reference) if reference else None
    is_placed = component_of(root, Transform) is not None
    if instance and not (instance.model is model and is_placed):
        for entity in filter(esper.entity_exists, instance.entities.tolist()):
            esper.delete_entity(entity, immediate=True)
        esper.remove_component(root, Instanced)
        instance = None
    if model:
        if not is_placed:
            esper.add_component(root, Transform())
        _share(root, instance or _expand(root, model))


def _expand(root: int, model: Model) -> Instance:
    copies = dict(zip(model.components, clones(model.components), strict=True))
    created = [esper.create_entity(*(copies[c] for c in part.components)) for part in model.parts]
    entities = np.array(created, np.int64)
    rows = [row_of(copies[place]) for part in model.parts if (place := part.get(Transform))]
    parents = [root if part.parent == TOP else created[part.parent] for part in model.parts]
    table_of(Transform).write("parent", np.array(rows, np.intp), parents)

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
    return instance


def _share(root: int, instance: Instance) -> None:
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
