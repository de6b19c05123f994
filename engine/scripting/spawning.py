"""Creates and deletes entities, for `App.spawn` and `App.destroy`."""

import collections
import os
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any

import esper

from engine.components import (
    Collider,
    LightComponent,
    MeshRef,
    Name,
    Script,
    ShadowCaster,
    Sound,
    Tags,
    Transform,
    Transient,
)
from engine.components.hud_controls import Widget
from engine.components.mesh_ref import model_of
from engine.components.model import Prefab
from engine.components.record import owners_of
from engine.core.errors import unknown
from engine.resources.mesh import Mesh
from engine.resources.terrain import Terrain
from engine.world import instances
from engine.world.journal import as_entity
from engine.world.scene import Scene


def spawn(
    parts: Iterable[object],
    pose: Mapping[str, object],
    name: str | None,
    tags: Iterable[str],
    *,
    shadow: bool,
) -> int:
    """Create an entity from components, meshes and model paths, and return it.

    `pose` maps Transform fields and "look_at" to values, which are applied in order; None values
    are skipped. Everything is checked before the world is changed.
    """
    components = [_component(part) for part in parts]

    def first(kind: type) -> Any:
        return next((it for it in components if isinstance(it, kind)), None)

    is_mesh = first(MeshRef) and not isinstance(model_of(first(MeshRef)), Prefab)
    if shadow and not first(ShadowCaster) and (is_mesh or first(LightComponent)):
        components.append(ShadowCaster())
    if (shown := first(MeshRef)) and isinstance(shown.mesh, Terrain) and not first(Collider):
        components.append(Collider())
    components += [] if name is None else [Name(name)]
    components += [Tags(tags)] if tags else []
    given = [field for field, value in pose.items() if value is not None]
    is_hud = _has_only(components, Widget)
    if is_hud and given and given != ["parent"]:
        raise ValueError(f"the HUD has no {given[0]}: place it by its anchor and its offset")
    # An entity with only a Sound gets no Transform, so that the sound is not positional.
    if not (transform := first(Transform)) and (given or not _has_only(components, Sound)):
        components.append(transform := Transform())
    if "look_at" in given and "rotation" in given:
        raise ValueError("spawn takes a rotation or a point to look_at, not both")
    counts = collections.Counter(map(type, components))
    if twice := [kind.__name__ for kind, count in counts.items() if count > 1]:
        raise ValueError(f"an entity has one {twice[0]}, but spawn got more")
    for field in given:
        if field == "look_at":
            transform.look_at(pose[field])
        else:
            setattr(transform, field, pose[field])
    entity = esper.create_entity(*components)
    if first(MeshRef):
        instances.sync_parts(entity)  # so that a model's parts are there at once
    return entity


def unknown_option_message(name: str, options: Iterable[str]) -> str:
    """Return the error message for a keyword that spawn does not take."""
    if owners := owners_of(name):
        return f"spawn takes no {name}: that is a field of {' or '.join(owners)}, so give it one"
    return unknown("option of spawn", name, options)


def destroy(scene: Scene, entity: int) -> None:
    """Delete an entity and its descendants, unless it is gone already."""
    if (number := as_entity(entity)) is None:
        raise TypeError(f"destroy needs an entity, not {entity!r}")
    if esper.entity_exists(number):
        for member in scene.living_family(number):
            esper.delete_entity(member)


def _has_only(components: list[object], kind: type | UnionType) -> bool:
    """Return whether, apart from those that only mark it, an entity's components are all `kind`."""
    others = [it for it in components if not isinstance(it, Name | Tags | Script | Transient)]
    return bool(others) and all(isinstance(it, kind) for it in others)


def _component(part: object) -> object:
    """Return the component for one of spawn's arguments, or raise TypeError with the likely fix."""
    if isinstance(part, str | os.PathLike | Mesh):
        return MeshRef(part)
    if isinstance(part, type):
        raise TypeError(f"spawn needs a component, not its class: write {part.__name__}()")
    if callable(part) and type(part).__module__ in ("builtins", "functools"):
        raise TypeError(f"spawn needs a component, not a function: write Script({part!r})")
    if isinstance(part, tuple | list | int | float | None) and not hasattr(part, "_fields"):
        remedy = "give each as an argument of its own"
        if isinstance(part, tuple | list) and all(isinstance(it, int | float) for it in part):
            remedy = f"did you mean position={part!r}?"
        raise TypeError(f"spawn needs a component, not {part!r}: {remedy}")
    return part
