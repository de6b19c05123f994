"""Defines the App's methods that make, find and destroy entities."""

from collections.abc import Iterable
from typing import Any, Never, TypeVar

import esper

from engine.app import queries
from engine.app.api.base import AppBase, Point
from engine.components import Record, Sound, Transform
from engine.core import paths
from engine.resources.mesh import Mesh
from engine.scripting import spawning
from engine.world import engine_owned, journal, names

_Component = TypeVar("_Component")


class EntityMethods(AppBase):
    """Makes, finds and destroys entities."""

    def spawn(
        self,
        *parts: object | paths.PathLike | Mesh,
        position: Point | None = None,
        rotation: Iterable[float] | None = None,
        scale: Point | float | None = None,
        parent: int | None = None,
        name: str | None = None,
        tags: Iterable[str] = (),
        shadow: bool = True,
        look_at: Point | None = None,
        **_unknown: Never,
    ) -> int:
        """Create an entity from components, and return it. An entity is an `int`.

        A part is a component, or anything that a `MeshRef` takes: a primitive's name, a model's
        path or a `Mesh`. The entity also gets a `Transform`, unless it is only a `Sound` with no
        position. A mesh or a light also gets a `ShadowCaster`, unless `shadow` is False.

        `position` (metres), `rotation`, `scale` and `parent` set its Transform. `look_at` is a
        point in the world to face, in place of a rotation. `name` and `tags` add a `Name` and
        `Tags`.
        """
        self._active()
        place = {"position": position, "rotation": rotation, "scale": scale, "parent": parent}
        place["look_at"] = look_at
        for option in _unknown:
            raise TypeError(
                spawning.unknown_option_message(option, [*place, "name", "tags", "shadow"])
            )
        return spawning.spawn(parts, place, name, tags, shadow=shadow)

    def destroy(self, entity: int) -> None:
        """Delete an entity and its descendants. It is safe to repeat, and inside a query.

        Gloam's calls treat the entity as gone at once, but esper's queries list it until the next
        frame.
        """
        spawning.destroy(self._active().scene, entity)

    def get(self, entity: int, kind: type[_Component]) -> _Component:
        """Return the entity's component of this class.

        Raises LookupError if it has none, or if the entity has been destroyed.
        """
        self._active()
        if not isinstance(kind, type):
            raise TypeError(f"get needs a component's class, such as Transform, not {kind!r}")
        return queries.required_component(entity, kind)

    def has(self, entity: int, kind: type) -> bool:
        """Return whether the entity exists and has a component of this class."""
        self._active()
        return esper.entity_exists(entity) and journal.component_of(entity, kind) is not None

    def find(self, name: str, *, under: int | None = None) -> int:
        """Return the oldest entity with this `Name`, or raise LookupError if there is none.

        With `under`, only that entity's descendants are searched.
        """
        return self._active().directory.find(name, under)

    def tagged(self, tag: str) -> list[int]:
        """Return the entities that have this tag among their `Tags`, oldest first."""
        return self._active().directory.tagged(tag)

    def has_tag(self, entity: int, tag: str) -> bool:
        """Return whether the entity exists and has this tag among its `Tags`."""
        self._active()
        return names.has_tag(entity, tag)

    def play(self, file: paths.PathLike, at: int | Point | None = None, **fields: Any) -> int:
        """Play a sound file, and return its entity, which is destroyed when the sound ends.

        `at` is a point in the world, or an entity, whose position now is used. With none, the sound
        is not panned. Other keywords are the fields of `Sound`.
        """
        runtime = self._active()
        parts: list[Record] = [Sound(file, **fields)]
        if at is not None and not queries.hud_entity(at):  # a HUD widget's sound is not panned
            parts.append(Transform(queries.world_point(at, "a sound's place")))
        entity = engine_owned.add_engine_owned(esper.create_entity(), *parts)
        runtime.current.level.one_shot_sounds.add(entity)
        return entity
