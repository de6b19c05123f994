"""What a game's code asks of its App."""

import inspect
import math
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Never, TypeVar

import esper
import numpy as np
from pyglm import glm

from engine.app.runtime import Runtime
from engine.components import Camera, LightComponent, MeshRef, Record, Sound, Transform
from engine.components.fields import point
from engine.components.transform import transform_of
from engine.core import paths
from engine.extract import hud_layout
from engine.resources.mesh import Mesh
from engine.scripting import spawning
from engine.scripting.level import Level
from engine.scripting.tasks import Task
from engine.scripting.tweens import Ease
from engine.systems.physics import Hit
from engine.world import engine_owned, journal, names
from engine.world.illumination import Illumination, sample_lights, within_range

_Component = TypeVar("_Component")
Point = Iterable[float]


class GameCalls:
    """The half of an App that scripts use. docs/api.md describes each."""

    def _active(self) -> Runtime:
        raise NotImplementedError

    def _level(self) -> Level:
        return self._active().levels.current

    # Entities

    @property
    def camera(self) -> int:
        """The entity that the picture is seen from. A world with none gets a first-person one."""
        scene = self._active().scene
        slot = scene.ensure_camera()
        return int(scene.entities[slot])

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
        **_strays: Never,
    ) -> int:
        """A new entity of these components. A mesh's name, a model's path or a Mesh is a MeshRef.

        It gets a Transform, unless it is only a Sound, and with a mesh or a light, a ShadowCaster.
        """
        self._active()
        place = {"position": position, "rotation": rotation, "scale": scale, "parent": parent}
        place["look_at"] = look_at
        for stray in _strays:
            raise TypeError(spawning.stray_option(stray, [*place, "name", "tags", "shadow"]))
        return spawning.spawn(parts, place, name, tags, shadow=shadow)

    def destroy(self, entity: int) -> None:
        """Delete it and all that is under it. It is safe to repeat, and inside a query."""
        spawning.destroy(self._active().scene, entity)

    def get(self, entity: int, kind: type[_Component]) -> _Component:
        """The entity's component of this type."""
        self._active()
        if not isinstance(kind, type):
            raise TypeError(f"get needs a component's class, such as Transform, not {kind!r}")
        if not esper.entity_exists(entity):
            raise LookupError(f"entity {entity!r} does not exist")
        if (component := journal.component_of(entity, kind)) is None:
            has_twin = any(it.__name__ == kind.__name__ for it in journal.components_of(entity))
            note = ", but one of the same name: its module was imported twice" * has_twin
            raise LookupError(f"entity {entity!r} has no {kind.__name__}{note}")
        return component

    def has(self, entity: int, kind: type) -> bool:
        """Whether the entity exists, and has a component of this type."""
        self._active()
        return esper.entity_exists(entity) and journal.component_of(entity, kind) is not None

    def find(self, name: str, *, under: int | None = None) -> int:
        """The oldest entity with this Name, or the oldest among the descendants of `under`."""
        scene = self._active().scene
        scene.sync()
        return names.find(scene, name, under)

    def tagged(self, tag: str) -> list[int]:
        """The entities that have this among their Tags, oldest first."""
        scene = self._active().scene
        scene.sync()
        return names.tagged(scene, tag)

    def has_tag(self, entity: int, tag: str) -> bool:
        self._active()
        return names.has_tag(entity, tag)

    # Time

    @property
    def time(self) -> float:
        """Seconds of play since the level began."""
        return self._level().tasks.time

    @property
    def paused(self) -> bool:
        """While it is, `dt` is 0, sounds and the player are held, and the mouse is free."""
        return self._level().paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._level().paused = bool(paused)

    @property
    def time_scale(self) -> float:
        return self._level().time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        self._level().time_scale = _not_negative(scale, "time_scale")

    def start(self, coroutine: Coroutine[Any, Any, Any], entity: int | None = None) -> Task:
        """Run a coroutine up to its first wait, and on from there in later frames.

        It ends with the level, or with the `entity`.
        """
        if entity is not None and journal.as_entity(entity) is None:
            raise TypeError(f"a task ends with an entity, not {entity!r}")
        return self._level().tasks.start(coroutine, entity)

    async def wait(self, seconds: float = 0) -> None:
        """Wait for this much game time, or with none, until the next frame.

        A wait counts from when the one before it was due, so a loop of waits does not drift.
        """
        await self._level().tasks.sleep(_not_negative(seconds, "a wait"))

    async def wait_for(self, event: str, entity: int | None = None) -> Any:
        """Gives the event's value, or a tuple if it has several."""
        return await self._level().events.next(event, entity)

    def tween(
        self, target: object, seconds: float, /, *, ease: str | Ease = "smooth", **goals: object
    ) -> Task:
        """Move the fields of a component, or of an entity's Transform, smoothly to these goals."""
        entity = journal.as_entity(target)
        target = target if entity is None else self.get(entity, Transform)
        seconds = _not_negative(seconds, "a tween's length")
        return self._level().tweens.start(target, seconds, ease, goals, entity)

    # Events

    def on(
        self, event: str, handler: Callable[..., object], entity: int | None = None
    ) -> Callable[[], None]:
        """Call `handler` with each such event's values; with an `entity`, if that is the first.

        Returns a function that removes the handler.
        """
        return self._level().events.on(event, handler, entity)

    def emit(self, event: str, *values: object) -> None:
        self._level().events.emit(event, *values)

    # Senses

    def play(self, file: paths.PathLike, at: int | Point | None = None, **fields: Any) -> int:
        """Play a sound once, at a point or at an entity. Returns its entity, which ends with it."""
        runtime = self._active()
        parts: list[Record] = [Sound(file, **fields)]
        if at is not None and not self._hud_entity(at):  # the HUD's sounds come from all round
            parts.append(Transform(self._place(at, "a sound's place")))
        entity = engine_owned.add_engine_owned(esper.create_entity(), *parts)
        runtime.levels.current.passing_sounds.add(entity)
        return entity

    def raycast(
        self,
        origin: Point,
        direction: Point,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
    ) -> Hit | None:
        """The first Collider or Character along a ray, apart from any that it starts in."""
        start, way = point(origin, "a ray's origin"), glm.dvec3(*point(direction, "a direction"))
        if not any(way) or not reach >= 0:
            raise ValueError(
                f"a ray needs a direction and a reach, not {direction!r} and {reach!r}"
            )
        physics = self._active().physics
        return physics.ray(start, glm.normalize(way), reach, set(ignore), triggers=triggers)

    def looking_at(
        self, reach: float = math.inf, *, ignore: Iterable[int] = (), triggers: bool = False
    ) -> Hit | None:
        """The Collider or Character in the middle of the picture."""
        camera = self.camera
        eye = transform_of(camera) or Transform()
        return self.raycast(
            eye.world_position, eye.forward, reach, ignore=[camera, *ignore], triggers=triggers
        )

    def pointing_at(
        self, reach: float = math.inf, *, ignore: Iterable[int] = (), triggers: bool = False
    ) -> Hit | None:
        """The Collider or Character under the mouse, in the picture as it was last drawn."""
        runtime = self._active()
        stage = runtime.stage
        if not all(stage.size):
            return None
        origin, eye = stage.last_view or runtime.visibility.view_now()
        pixel = np.multiply(runtime.controls.mouse_position, stage.pixel_ratio)
        start, way = eye.ray(2 * pixel / stage.size - 1)
        ignored = self.camera, *ignore
        return self.raycast(origin + start, way, reach, ignore=ignored, triggers=triggers)

    def screen_position(self, place: int | Point) -> tuple[float, float] | None:
        """Where the camera now sees a point or an entity, in points from the bottom left.

        That may be past an edge. It is None for what is behind the camera's near plane. For an
        entity of the HUD it is the middle of its widget.
        """
        runtime, widget = self._active(), self._hud_entity(place)
        where = () if widget else self._place(place, "screen_position's point")
        stage = runtime.stage
        if not all(stage.size):
            return None
        origin, eye = runtime.visibility.view_now()
        if widget:
            return runtime.hud.center_of(widget, origin, eye)
        if (across := eye.project(np.array(where) - origin)) is None:
            return None
        x, y = ((across + 1) / 2 * stage.size / stage.pixel_ratio).tolist()
        return x, y

    def light_at(self, place: int | Point) -> Illumination:
        """How lit a point is, shadows included. An entity's own meshes do not shade it."""
        runtime, where = self._active(), np.array(self._place(place, "light_at's point"))
        scene, raycaster = runtime.scene, runtime.raycaster
        raycaster.catch_up()
        casters = raycaster.casters()
        if (slot := scene.slot_of(journal.as_entity(place) or 0)) is not None:
            casters[scene.family_of(slot)] = False
        linear = runtime.settings.pipeline == "hdr"
        lights = within_range(scene, where)
        return sample_lights(scene, raycaster, where, casters, lights, linear=linear).total()

    def hud_under_mouse(self) -> int | None:
        """The topmost HudText or HudImage, as last drawn."""
        runtime = self._active()
        return runtime.hud.entity_at(runtime.controls.mouse_position)

    def _hud_entity(self, place: object) -> int | None:
        """Return `place` if it is an entity that has a widget, and nothing to see in the world."""
        entity = journal.as_entity(place)
        if entity is None or any(self.has(entity, it) for it in (MeshRef, LightComponent, Camera)):
            return None
        return entity if any(self.has(entity, kind) for kind in hud_layout.KINDS) else None

    def _place(self, place: Any, what: str) -> Point:
        if self._hud_entity(place):
            raise ValueError(f"{what} must be in the world, but entity {place} is on the HUD")
        if (entity := journal.as_entity(place)) is not None:
            return self.get(entity, Transform).world_position
        return point(place, what)


# Python's own message for a wrong argument would name this class, which no user has heard of.
for _name, _member in vars(GameCalls).items():
    if inspect.isfunction(_member):
        _member.__qualname__ = f"App.{_name}"


def _not_negative(value: float, what: str) -> float:
    if not 0 <= value < math.inf:
        raise ValueError(f"{what} must be a number, 0 or more, not {value!r}")
    return float(value)
