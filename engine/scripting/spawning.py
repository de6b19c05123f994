"""Creates and deletes entities, for `App.spawn` and `App.destroy`."""

import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import esper

from engine.components import (
    Collider,
    LightComponent,
    MeshRef,
    Name,
    Record,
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
    components = [part if isinstance(part, Record) else _component(part) for part in parts]
    found = _sort_out(*map(type, components))
    transform: Any = None if found.transform is None else components[found.transform]
    reference: Any = None if found.reference is None else components[found.reference]
    shown = None if reference is None else reference.mesh
    is_model = isinstance(shown, Path)
    is_mesh = reference is not None and not (is_model and isinstance(model_of(reference), Prefab))
    if shadow and not found.has_caster and (is_mesh or found.has_light):
        components.append(ShadowCaster())
    if isinstance(shown, Terrain) and not found.has_collider:
        components.append(Collider())
    if name is not None:
        components.append(Name(name))
    if tags:
        components.append(Tags(tags))
    given = [field for field, value in pose.items() if value is not None]
    if found.is_hud and given and given != ["parent"]:
        raise ValueError(f"the HUD has no {given[0]}: place it by its anchor and its offset")
    # An entity with only a Sound gets no Transform, so that the sound is not positional.
    if transform is None and (given or not found.is_sound):
        components.append(transform := Transform())
    if "look_at" in given and "rotation" in given:
        raise ValueError("spawn takes a rotation or a point to look_at, not both")
    if found.has_repeats or name is not None or tags:
        _check_one_of_each(components)
    for field in given:
        if field == "look_at":
            transform.look_at(pose[field])
        else:
            setattr(transform, field, pose[field])
    entity = esper.create_entity(*components)
    if is_model:
        instances.sync_parts(entity)  # so that a model's parts are there at once
    return entity


def forget_classes() -> None:
    """Drop what is cached about components' classes, since a game's keep its modules alive."""
    _sort_out.cache_clear()


class _Parts(NamedTuple):
    """What the classes of spawn's components say about the entity."""

    transform: int | None  # the index of the first Transform
    reference: int | None  # and of the first MeshRef
    has_caster: bool
    has_light: bool
    has_collider: bool
    has_repeats: bool
    is_hud: bool
    is_sound: bool


@functools.lru_cache(maxsize=128)
def _sort_out(*classes: type) -> _Parts:
    def first(kind: type) -> int | None:
        return next((index for index, it in enumerate(classes) if issubclass(it, kind)), None)

    # Some components only mark an entity.
    others = [it for it in classes if not issubclass(it, Name | Tags | Script | Transient)]
    return _Parts(
        first(Transform),
        first(MeshRef),
        has_caster=first(ShadowCaster) is not None,
        has_light=first(LightComponent) is not None,
        has_collider=first(Collider) is not None,
        has_repeats=len(set(classes)) < len(classes),
        is_hud=bool(others) and all(issubclass(it, Widget) for it in others),
        is_sound=bool(others) and all(issubclass(it, Sound) for it in others),
    )


def _check_one_of_each(components: list[object]) -> None:
    classes = list(map(type, components))
    if len(set(classes)) < len(classes):
        twice = next(kind for kind in classes if classes.count(kind) > 1)
        raise ValueError(f"an entity has one {twice.__name__}, but spawn got more")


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
        scene.delete_family(number)


def _component(part: object) -> object:
    """Return the component for one of spawn's arguments, or raise TypeError with the likely fix."""
    if isinstance(part, (str, Mesh, os.PathLike)):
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
