"""Marks the traced instances that are among some light's `shadow_exclusions`."""

import numpy as np

from engine.components import Flashlight, LightComponent, MeshRef
from engine.extract.tracing.instances import Instances
from engine.extract.tracing.layout import MOST_FLASHLIGHTS, NO_SLOT, Flag
from engine.maths.arrays import Ints, Mask
from engine.world import active_cameras
from engine.world.scene import Scene
from engine.world.shadow_exclusions import shadow_exclusions


class Exclusions:
    """Writes in each instance's record the light that it is part of, and whether it is held."""

    def __init__(self, scene: Scene, instances: Instances) -> None:
        self._scene, self._instances = scene, instances
        self.flashlights: tuple[int, ...] = ()  # slots
        self._bearer: int | None = None
        self._lights: Ints = np.zeros(0, np.intp)  # their slots when the marks were written

    @property
    def has_new_bearer(self) -> bool:
        """Whether there are flashlights, and they have changed hands."""
        return bool(self.flashlights) and active_cameras.bearer_slot(self._scene) != self._bearer

    def may_depend_on(self, replaced: Mask) -> bool:
        """Return whether a mark may change since the entities in these slots came or went."""
        scene, chosen = self._scene, self._instances.slots
        if self.flashlights or len(scene.slots_with(Flashlight)):
            return bool(replaced.any())
        watched = chosen[chosen >= 0], self._lights, scene.slots_with(LightComponent)
        return bool(replaced[np.concatenate(watched)].any())

    def update(self, *, replaced: bool, reshaped: bool) -> bool:
        """Return whether a mark has changed.

        `replaced` says that entities or instances came or went, and `reshaped` that an instance
        may have a new parent.
        """
        if not (replaced or (self.flashlights and reshaped) or self.has_new_bearer):
            return False
        self._bearer = active_cameras.bearer_slot(self._scene)
        rows, old = np.flatnonzero(self._instances.is_traced), self.flashlights
        self.flashlights = tuple(self._scene.slots_with(Flashlight)[:MOST_FLASHLIGHTS].tolist())
        changed = replaced and self._mark_lights(rows)
        return self._mark_held(rows) or changed or old != self.flashlights

    def _mark_lights(self, rows: Ints) -> bool:
        scene, slots = self._scene, self._instances.slots[rows]
        owners = np.where(scene.rows(LightComponent)[slots] > 0, slots, NO_SLOT)
        self._lights = lights = scene.slots_with(LightComponent)
        # A model has a negative number.
        if models := lights[scene.values(MeshRef, lights)["mesh"] < 0].tolist():
            owner_of = np.full(len(scene), NO_SLOT, np.int32)
            for light in models:
                owner_of[shadow_exclusions(scene, light)] = light
            owners = np.where(owners == NO_SLOT, owner_of[slots], owners)
        return self._write("light", rows, owners)

    def _mark_held(self, rows: Ints) -> bool:
        is_held = np.zeros(len(self._scene), bool)
        if self.flashlights and self._bearer is not None:
            is_held[self._scene.family_of(self._bearer)] = True
        shapes = self._instances.records["shape"][rows] & ~np.uint32(Flag.HELD)
        flags = is_held[self._instances.slots[rows]] * Flag.HELD.value
        return self._write("shape", rows, shapes | flags)

    def _write(self, field: str, rows: Ints, values: Ints) -> bool:
        column = self._instances.records[field]
        if len(different := np.flatnonzero(column[rows] != values)):
            column[rows] = values
            self._instances.mark(rows[different])
        return len(different) > 0
