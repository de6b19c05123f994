"""Chooses the size of each light's shadow maps."""

from typing import NamedTuple

import numpy as np

from engine.components.light import DIRECTIONAL
from engine.core.errors import WarnOnce
from engine.lighting import budget
from engine.lighting.atlas import cells_for
from engine.lighting.lights import useful_radius
from engine.lighting.quality import Quality
from engine.maths.arrays import Ints, Mask, Records, lookup
from engine.maths.camera_view import CameraView

_FAVOURED = 4  # suns and chosen resolutions shrink only after other tiles have by this much


class Room(NamedTuple):
    """Holds the atlas's limit and its present size, in cells."""

    most: int
    allocated: int


class TileSizer:
    """Chooses tile sizes. It remembers the last frame's, so no light flickers between two."""

    def __init__(self, warn_once: WarnOnce) -> None:
        self._warn_once = warn_once
        self._entities: Ints = np.zeros(0, np.int64)
        self._sizes: Ints = self._entities
        self._last_inputs: object = None

    def choose(
        self,
        lights: Records,
        counts: Ints,
        on_screen: Mask,
        camera: CameraView,
        quality: Quality,
        room: Room,
    ) -> Ints:
        """Return each light's tile size, or 0 for no shadow.

        `counts` is how many tiles each light needs.
        """
        # A sun's tiles do not depend on where the camera is.
        only_suns = not counts[lights["kind"] != DIRECTIONAL].any()
        inputs = (
            lights["resolution"].tobytes(),
            counts.tobytes(),
            on_screen.tobytes(),
            quality,
            room,
        )
        if not (only_suns and inputs == self._last_inputs):
            self._sizes = self._shared_out(lights, counts, on_screen, camera, quality, room)
        self._entities = lights["entity"]
        self._last_inputs = inputs if only_suns else None
        return self._sizes

    def _shared_out(
        self,
        lights: Records,
        counts: Ints,
        on_screen: Mask,
        camera: CameraView,
        quality: Quality,
        room: Room,
    ) -> Ints:
        held = np.zeros(len(lights), np.int64)
        known, found = lookup(self._entities, lights["entity"])
        held[found] = self._sizes[known]
        sizes = np.zeros_like(held)
        asking = (counts > 0) & on_screen
        if asking.any():
            requests = _requests(lights[asking], counts[asking], held[asking], camera, quality)
            sizes[asking] = budget.share_out(requests, room.most)
            self._report(lights[asking], sizes[asking], quality)
        # A light that has left the screen keeps its maps while there is room, in case it returns.
        absent = np.flatnonzero((counts > 0) & ~on_screen & (held <= quality.largest_override))
        spare = min(room) - (cells_for(sizes) * counts).sum()
        kept = absent[(cells_for(held[absent]) * counts[absent]).cumsum() <= spare]
        sizes[kept] = held[kept]
        return sizes

    def _report(self, lights: Records, sizes: Ints, quality: Quality) -> None:
        if not sizes.all():
            self._warn_once.warn(
                "shadow atlas full",
                f"{len(sizes)} shadowed lights are in view, but the shadow atlas holds only "
                f"{np.count_nonzero(sizes)} of them: the least important shine with no shadow. "
                "Give lights a range, or take ShadowCaster off the minor ones.",
            )
        short = (sizes > 0) & (sizes < lights["resolution"])
        if short.any():
            asked, got = lights["resolution"][short][0], sizes[short][0]
            capped = got == quality.largest_override
            reason = "the quality setting allows no more" if capped else "the shadow atlas is full"
            self._warn_once.warn(
                "shadow resolution", f"a ShadowCaster asks for {asked} texels, gets {got}: {reason}"
            )


def _requests(
    lights: Records, counts: Ints, held: Ints, camera: CameraView, quality: Quality
) -> budget.Requests:
    """Return what each light asks for. A local light ranks by how much screen it could light."""
    is_sun, chosen = lights["kind"] == DIRECTIONAL, lights["resolution"]
    radius = useful_radius(lights, dimming=16)
    distance = np.linalg.norm(lights["position"] - camera.position, axis=1)
    coverage = radius / np.maximum(camera.half_y + distance * camera.tan_y, 1e-9)
    local = np.where(counts == 1, quality.spot, quality.cube_face)
    largest = np.where(is_sun, quality.cascade, local)
    largest = np.where(chosen > 0, chosen.clip(max=quality.largest_override), largest)
    # A narrow cone covers less of the screen than its reach does.
    share = np.where(counts == 1, np.tan(np.radians(lights["outer_angle"].clip(1, 45))), 1)
    ideal = largest * np.where(is_sun | (chosen > 0), _FAVOURED, np.minimum(coverage, 2) * share)
    priority = np.where(is_sun, np.inf, coverage * lights["radiance"].max(axis=1))
    return budget.Requests(ideal, largest, counts, priority, held)
