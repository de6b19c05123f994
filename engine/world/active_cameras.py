"""Finds the cameras that draw, and gives a world that has none a default one."""

import esper
import numpy as np

from engine.components import Camera, FirstPerson, ThirdPerson, Transform
from engine.components.record import table_of
from engine.world import engine_owned
from engine.world.scene import Scene


def camera_slot(scene: Scene) -> int | None:
    """Return the slot of `App.camera`, or None if the world needs a default camera.

    It is the newest active plain camera, though the engine's default yields to the game's.
    With none, viewports that take over half of the window are a split screen, and the largest
    stands in.
    """
    cameras, columns = scene.slots_with(Camera), table_of(Camera).columns
    if len(cameras) == 1:  # several systems ask in each frame, and scalars are far quicker
        slot: int = cameras.item()
        row = scene.rows(Camera).item(slot)
        if not (columns["target"].item(row) or columns["viewport"].item(row, 2)):
            return slot if columns["active"].item(row) else None
    plain = _active_cameras(scene, viewport=False, target=False)
    if len(plain) > 1 and engine_owned.is_engine_owned(scene.entities.item(plain[-1]), Camera):
        return plain[-2]
    if plain:
        return plain[-1]
    viewports = _active_cameras(scene, viewport=True, target=False)
    areas = columns["viewport"][scene.rows(Camera)[viewports], 2:].prod(axis=1).round(6)
    return viewports[areas.argmax()] if areas.sum() > 0.5 else None


def bearer_slot(scene: Scene) -> int | None:
    """Return the slot of what carries the flashlights: the main camera, or else its target."""
    if (camera := camera_slot(scene)) is None:
        return None
    target = table_of(ThirdPerson).columns["target"].item(scene.rows(ThirdPerson).item(camera))
    return camera if (slot := scene.slot_of(target)) is None else slot


def other_camera_slots(scene: Scene) -> tuple[list[int], list[int]]:
    """Return the active cameras that draw textures, and those that draw parts of the window.

    Each list has the oldest first.
    """
    columns = table_of(Camera).columns
    if not (np.count_nonzero(columns["target"]) or np.count_nonzero(columns["viewport"])):
        return [], []
    return _active_cameras(scene, target=True), _active_cameras(scene, viewport=True, target=False)


def _active_cameras(scene: Scene, *, target: bool, viewport: bool | None = None) -> list[int]:
    slots, columns = scene.slots_with(Camera), table_of(Camera).columns
    rows = scene.rows(Camera)[slots]
    wanted = columns["active"][rows] & ((columns["target"][rows] > 0) == target)
    if viewport is not None:
        wanted &= (columns["viewport"][rows, 2] > 0) == viewport
    return sorted(slots[wanted].tolist(), key=scene.entities.item)


def ensure_camera(scene: Scene) -> int:
    """Sync, and return the camera's slot. A world with none is given a first-person camera."""
    scene.sync()
    slot = camera_slot(scene)
    if slot is not None:
        return slot
    engine_owned.add_engine_owned(
        esper.create_entity(), Transform(position=(0, 1.7, 4)), Camera(), FirstPerson()
    )
    return ensure_camera(scene)
