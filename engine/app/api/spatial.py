"""Defines the App's rays, paths and other questions about places."""

import math
from collections.abc import Iterable

from engine.app import casts, queries
from engine.app.api.base import AppBase, Point
from engine.components import Character, Transform
from engine.components.transform import transform_of
from engine.components.vector import Vector
from engine.physics.hit import Hit
from engine.world import active_cameras
from engine.world.illumination import Illumination


class SpatialMethods(AppBase):
    """Casts rays, finds paths, and says what is at a place."""

    @property
    def camera(self) -> int:
        """The entity that the picture is seen from: the newest one with an active, plain `Camera`.

        A world with none gets a `FirstPerson` camera at (0, 1.7, 4), unless it is a split screen:
        see docs/cameras.md#the-main-camera.
        """
        scene = self._active().scene
        slot = active_cameras.ensure_camera(scene)
        return int(scene.entities[slot])

    def raycast(
        self,
        origin: Point,
        direction: Point,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the first `Collider` or `Character` along a ray as a `Hit`, or None.

        `origin` is a point in the world, `direction` may have any length but 0, and `reach` is in
        metres. The ray passes through meshes with no Collider, whatever it starts in, the entities
        and bodies in `ignore`, and triggers unless `triggers` is True. With `layers`, it meets only
        the colliders on those.
        """
        only = casts.only(ignore, triggers, layers)
        return casts.cast(self._active(), origin, direction, 0, reach, only)

    def sphere_cast(
        self,
        origin: Point,
        direction: Point,
        radius: float,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the first `Collider` or `Character` that a moving sphere meets, or None.

        The Hit's `distance` is how far the centre went. The sphere passes through what its centre
        starts in, and what it touches but moves away from. The options are those of `App.raycast`.
        """
        only = casts.only(ignore, triggers, layers)
        return casts.cast(self._active(), origin, direction, radius, reach, only)

    def find_path(
        self,
        start: Point | int,
        goal: Point | int,
        radius: float = 0.3,
        *,
        height: float = 1.8,
        step_height: float = 0.35,
        slope: float = 50,
        layer: str = "default",
        ignores: Iterable[str] = (),
    ) -> list[Vector] | None:
        """Return the points to walk through from `start` to `goal`, or None if there is no way.

        Each end is a point in the world or an entity, on the ground or a little above it. The path
        goes over the colliders that have no dynamic body, as they stand now, and its points lie on
        the ground. The other arguments describe the walker, as the fields of `Character` do. See
        docs/navigation.md.
        """
        walker = Character(height, radius, step_height, slope, layer=layer, ignores=ignores)
        return queries.find_path(self._active(), start, goal, walker)

    def overlapping(
        self,
        center: Point,
        radius: float,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> list[int]:
        """Return the entities whose `Collider` or `Character` a sphere overlaps, oldest first.

        The options are those of `App.raycast`.
        """
        only = casts.only(ignore, triggers, layers)
        return casts.overlapping(self._active(), center, radius, only)

    def looking_at(
        self,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the `Hit` of a ray through the middle of the picture, or None.

        The ray ignores the camera's own entity. The options are those of `App.raycast`.
        """
        camera = self.camera
        transform = transform_of(camera) or Transform()
        ray = transform.world_position, transform.forward
        return self.raycast(*ray, reach, ignore=[camera, *ignore], triggers=triggers, layers=layers)

    def pointing_at(
        self,
        reach: float = math.inf,
        *,
        ignore: Iterable[int] = (),
        triggers: bool = False,
        layers: Iterable[str] | None = None,
    ) -> Hit | None:
        """Return the `Hit` of a ray through the mouse pointer, or None.

        It uses the camera that drew under the pointer in the last frame, and ignores that camera's
        own entity. The options are those of `App.raycast`.
        """
        if (ray := queries.pointer_ray(self._active())) is None:
            return None
        start, direction, camera = ray
        return self.raycast(
            start, direction, reach, ignore=[camera, *ignore], triggers=triggers, layers=layers
        )

    def screen_position(
        self, place: int | Point, *, camera: int | None = None
    ) -> tuple[float, float] | None:
        """Return where the camera now sees a point or an entity, in points from the bottom left.

        That may be outside the window. It is None for what is behind the camera's near plane. For
        an entity of the HUD, it is the middle of its widget.

        `camera` is the entity of another camera to ask. If that has a `target`, the result is in
        the target's pixels.
        """
        return queries.screen_position(self._active(), place, camera)

    def light_at(self, place: int | Point) -> Illumination:
        """Return how brightly a point or an entity is lit, with shadows, as an `Illumination`.

        An entity's own meshes do not shade it. This casts rays on the CPU, so it works on the mock.
        """
        return queries.light_at(self._active(), place)

    def hud_under_mouse(self) -> int | None:
        """Return the entity of the topmost widget under the mouse, or None.

        It uses the HUD as it was last drawn.
        """
        runtime = self._active()
        return runtime.hud_layout.entity_at(runtime.controls.mouse_position)
