"""Making and deleting entities in one call."""

import collections
import os
from collections.abc import Iterable, Mapping

import esper

from engine.components import LightComponent, MeshRef, Name, ShadowCaster, Tags, Transform
from engine.resources.mesh import Mesh
from engine.world import instances
from engine.world.scene import Scene


def spawn(
    parts: Iterable[object],
    place: Mapping[str, object],
    name: str | None,
    tags: Iterable[str],
    *,
    shadow: bool,
) -> int:
    """Everything is checked before the world is touched."""
    components = [_component(part) for part in parts]

    def first(kind: type) -> object:
        return next((it for it in components if isinstance(it, kind)), None)

    if shadow and not first(ShadowCaster) and (first(MeshRef) or first(LightComponent)):
        components.append(ShadowCaster())
    components += [] if name is None else [Name(name)]
    components += [Tags(tags)] if tags else []
    if not (transform := first(Transform)):
        components.append(transform := Transform())
    counts = collections.Counter(map(type, components))
    if twice := [kind.__name__ for kind, count in counts.items() if count > 1]:
        raise ValueError(f"an entity has one {twice[0]}, but spawn got more")
    for field, value in place.items():
        if value is not None:
            setattr(transform, field, value)
    entity = esper.create_entity(*components)
    if first(MeshRef):
        instances.follow(entity)  # so that a model's parts are there at once
    return entity


def destroy(scene: Scene, entity: int) -> None:
    if type(entity) is not int:
        raise TypeError(f"destroy needs an entity, not {entity!r}")
    if esper.entity_exists(entity):
        for member in scene.known_family(entity):
            esper.delete_entity(member)


def _component(part: object) -> object:
    if isinstance(part, str | os.PathLike | Mesh):
        return MeshRef(part)
    if isinstance(part, type):
        raise TypeError(f"spawn needs a component, not its class: write {part.__name__}()")
    if callable(part) and type(part).__module__ in ("builtins", "functools"):
        raise TypeError(f"spawn needs a component, not a function: write Script({part!r})")
    if isinstance(part, tuple | list | int | float | None) and not hasattr(part, "_fields"):
        raise TypeError(f"spawn needs a component, not {part!r}: did you mean position={part!r}?")
    return part
