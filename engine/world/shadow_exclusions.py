"""Finds the meshes that are a light's own, and so cast no shadow from it."""

import numpy as np

from engine.components import Flashlight, MeshRef
from engine.maths.arrays import Ints
from engine.world import active_cameras, instances
from engine.world.scene import Scene


def shadow_exclusions(scene: Scene, light: int) -> Ints:
    """Return the slots that cast no shadow from the light in this slot.

    They are the light's own mesh or model and, for a flashlight, its bearer and its children.
    """
    parts = map(scene.slot_of, instances.parts_of(scene.entities.item(light)))
    slots = [light, *(slot for slot in parts if slot is not None)]
    bearer = active_cameras.bearer_slot(scene) if scene.rows(Flashlight)[light] else None
    if bearer is not None and (scene.rows(MeshRef)[bearer] or scene.has_children(bearer)):
        return np.append(slots, scene.family_of(bearer))
    return np.array(slots)
