"""Implements the App's queries of positions: mouse rays, screen positions, paths and light."""

from typing import Any, TypeVar

import esper
import numpy as np

from engine.app.runtime import Runtime
from engine.components import Camera, Character, LightComponent, MeshRef, Transform
from engine.components.fields import Triple, point
from engine.components.vector import Vector
from engine.extract.cameras import place_camera
from engine.hud.tree import KINDS
from engine.maths.arrays import Floats
from engine.world import journal
from engine.world.illumination import Illumination, sample_lights, within_range

_Component = TypeVar("_Component")


def required_component(entity: int, kind: type[_Component]) -> _Component:
    """Return an entity's component, or raise LookupError with the reason why it has none."""
    if not esper.entity_exists(entity):
        raise LookupError(f"entity {entity!r} does not exist")
    if (component := journal.component_of(entity, kind)) is None:
        has_twin = any(it.__name__ == kind.__name__ for it in journal.components_of(entity))
        note = ", but one of the same name: its module was imported twice" * has_twin
        raise LookupError(f"entity {entity!r} has no {kind.__name__}{note}")
    return component


def hud_entity(place: object) -> int | None:
    """Return `place` if it is an entity with a HUD widget and no mesh, light or camera."""
    entity = journal.as_entity(place)
    if entity is None or not esper.entity_exists(entity):
        return None
    if any(journal.component_of(entity, kind) for kind in (MeshRef, LightComponent, Camera)):
        return None
    return entity if any(journal.component_of(entity, it) for it in KINDS) else None


def world_point(place: Any, what: str) -> Triple:
    """Return a point, or an entity's position in the world. `what` names it in an error."""
    if hud_entity(place):
        raise ValueError(f"{what} must be in the world, but entity {place} is on the HUD")
    if (entity := journal.as_entity(place)) is not None:
        x, y, z = required_component(entity, Transform).world_position
        return x, y, z
    return point(place, what)


def pointer_ray(runtime: Runtime) -> tuple[Floats, Floats, int] | None:
    """Return the start and direction of the ray under the mouse, and the camera that draws there.

    Returns None if no camera does.
    """
    display = runtime.display
    if not all(display.size):
        return None
    cameras = runtime.frame_state.cameras or runtime.visibility.cameras_now()
    pixel = np.multiply(runtime.controls.mouse_position, display.pixel_ratio)
    pixel = pixel * cameras.window / display.size  # the window may have been resized since
    if (camera := cameras.at(pixel)) is None:
        return None
    start, direction = camera.ray(pixel)
    return cameras.origin + start, direction, camera.entity


def screen_position(runtime: Runtime, place: Any, camera: int | None) -> tuple[float, float] | None:
    """Return where a camera sees a point or an entity, in points from the bottom left.

    For a camera with a target, it is in the pixels of that.
    """
    widget, display, scene = hud_entity(place), runtime.display, runtime.scene
    where = () if widget else world_point(place, "screen_position's point")
    if camera is not None:
        required_component(camera, Camera)
    if not all(display.size):
        return None
    cameras = runtime.visibility.cameras_now()
    origin, placed = cameras.origin, cameras.main
    if widget:
        if (shown := runtime.hud_layout.find(widget, (origin, placed))) is None:
            return None
        x, y = shown.rect.center
        return x / display.pixel_ratio, y / display.pixel_ratio
    if camera is not None and (slot := scene.slot_of(camera)) is not None:
        placed = place_camera(scene, slot, display.size, origin)
    if (pixel := placed.project(np.array(where) - origin)) is None:
        return None
    x, y = (pixel / (1 if placed.target else display.pixel_ratio)).tolist()
    return x, y


def find_path(runtime: Runtime, start: Any, goal: Any, walker: Character) -> list[Vector] | None:
    """Return the points of a path between two points or entities, or None."""
    ends = world_point(start, "find_path's start"), world_point(goal, "find_path's goal")
    points = runtime.navigation.find_path(*ends, walker)
    return None if points is None else [Vector(point) for point in points]


def light_at(runtime: Runtime, place: Any) -> Illumination:
    """Return the light at a point or an entity, whose own meshes cast no shadow on it."""
    scene, raycaster = runtime.scene, runtime.raycaster
    where = np.array(world_point(place, "light_at's point"))
    raycaster.catch_up()
    casters = raycaster.casters()
    if (slot := scene.slot_of(journal.as_entity(place) or 0)) is not None:
        casters[scene.family_of(slot)] = False
    lights, is_linear = within_range(scene, where), runtime.settings.pipeline == "hdr"
    return sample_lights(scene, raycaster, where, casters, lights, linear=is_linear).total()
