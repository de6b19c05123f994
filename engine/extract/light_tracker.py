"""Gathers the scene's lights into arrays, and reuses those while no light changes."""

import dataclasses

import numpy as np

from engine.components import LightComponent, ShadowCaster
from engine.components.light import DIRECTIONAL, SPOT
from engine.core import limits
from engine.core.errors import WarnOnce
from engine.lighting import lights as light_arrays
from engine.lighting import packing
from engine.lighting.packing import LightSet
from engine.maths.arrays import Floats, Ints
from engine.world.changes import Changes
from engine.world.scene import Scene

# Only its third column counts, which points at the preview sun.
_PREVIEW_MATRICES = np.array([[(1, 0, 0.48, 0), (0, 1, 0.8, 0), (0, 0, 0.36, 0)]])
_PREVIEW_AMBIENT = 0.12  # so that what is in its shadow can be worked on
_STRENGTHS = (
    "diffuse",
    "specular",
    "ambient",
    "scattered",
    "reach",
)  # of a light's record for the shaders


class LightTracker:
    """Keeps the `LightSet` of all the scene's lights from one frame to the next."""

    FOLLOWS = (LightComponent, ShadowCaster)  # the components whose writes `update` must be told of

    def __init__(
        self, scene: Scene, warn_once: WarnOnce, hidden: Ints | None = None, *, unroll: bool
    ) -> None:
        self._hidden = hidden  # the entities that the editor hides, with all under them
        self._scene, self._warn_once, self._unroll = scene, warn_once, unroll
        self._set: LightSet | None = None
        self._made_for: object = None
        self._origin: Floats | None = None
        # With no light in the world, the editor's preview sun goes by the entity in this slot.
        self.preview_slot: int | None = None

    def update(
        self, changes: Changes, origin: Floats, exposure: float, *, linear: bool, soft: bool
    ) -> LightSet:
        """Return the lights, placed relative to `origin`.

        If any light changed, all are gathered again. If any moved, all are placed again.
        """
        scene, last = self._scene, self._set
        slots = scene.slots_with(LightComponent)
        if self._hidden is not None:
            slots = slots[~scene.with_descendants(np.isin(scene.entities, self._hidden))[slots]]
        preview = None if len(slots) else self.preview_slot
        made_for = (
            len(slots) if self._hidden is None else slots.tobytes(),
            exposure,
            linear,
            soft,
            preview,
        )
        is_edited = not changes.only_moves and any(
            np.count_nonzero(mask.take(slots))
            for mask in (changes.added, *map(changes.written.__getitem__, self.FOLLOWS))
        )
        if self._set is None or made_for != self._made_for or is_edited:
            self._set = self._gather(slots, exposure, linear, soft, preview)
            self._made_for, self._origin = made_for, None
        if origin is not self._origin or np.count_nonzero(changes.moved.take(slots)):
            turned = self._origin is None or bool(changes.reshaped[slots].any())
            matrices = scene.matrices[slots] if preview is None else _PREVIEW_MATRICES
            lights = light_arrays.placed(self._set.lights, matrices, origin, turned=turned)
            records = packing.placed(self._set.records, lights)
            self._set = dataclasses.replace(self._set, lights=lights, records=records)
            self._origin = origin
            if last and _are_alike(last, self._set):  # so that what converges over frames may rest
                self._set = last
        return self._set

    def as_before(self, before: LightSet) -> LightSet:
        """Return the lights of an earlier set, where they are now. Those that are gone are dark."""
        assert self._set is not None
        now, lights, records = self._set, before.lights.copy(), before.records.copy()
        _, kept, found = np.intersect1d(lights["entity"], now.lights["entity"], return_indices=True)
        is_gone = np.ones(len(lights), bool)
        is_gone[kept] = False
        lights["reach"][is_gone] = lights["enabled"][is_gone] = 0
        for name in ("position", "basis", "reach", "enabled"):
            lights[name][kept] = now.lights[name][found]
        for name in _STRENGTHS:
            records[name][is_gone], records[name][kept] = 0, now.records[name][found]
        return dataclasses.replace(before, lights=lights, records=packing.placed(records, lights))

    def _gather(
        self, slots: Ints, exposure: float, linear: bool, soft: bool, preview: int | None
    ) -> LightSet:
        scene = self._scene
        slots = slots if preview is None else np.array([preview])
        limits.LIGHTS.check(len(slots), "the world")
        fields = scene.values(LightComponent, slots) | scene.values(ShadowCaster, slots)
        if preview is not None:
            fields["kind"][:], fields["ambient"][:] = DIRECTIONAL, _PREVIEW_AMBIENT
        fields["intensity"] *= exposure  # here, since how far a light reaches depends on it
        lights = light_arrays.gather(fields, linear=linear)
        lights["slot"], lights["entity"] = slots, scene.entities[slots]
        lights["shadowed"] = (scene.rows(ShadowCaster)[slots] > 0) | (preview is not None)
        if lights["cookie"][lights["kind"] != SPOT].any():
            self._warn_once.warn("cookie", 'a cookie has no effect on a light that is not a "spot"')
        if (lights["size"][lights["kind"] == DIRECTIONAL] > light_arrays.WIDEST_SUN).any():
            widest = light_arrays.WIDEST_SUN
            self._warn_once.warn("sun size", f"a sun's size is in degrees, and stops at {widest}")
        return packing.light_set(lights, soft=soft, unroll=self._unroll)


def _are_alike(first: LightSet, second: LightSet) -> bool:
    return first.variant == second.variant and first.lights.tobytes() == second.lights.tobytes()
