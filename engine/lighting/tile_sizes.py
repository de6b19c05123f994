"""Chooses the size of each light's shadow maps."""

import math
from typing import NamedTuple

import numpy as np

from engine.components.light import DIRECTIONAL
from engine.core.errors import WarnOnce
from engine.lighting import budget
from engine.lighting.atlas import cells_for
from engine.lighting.lights import useful_radius
from engine.lighting.quality import Quality
from engine.maths.arrays import Floats, Ints, Mask, Records, lookup
from engine.maths.camera_view import CameraView

_FAVOURED = 4  # suns and chosen resolutions shrink only after other tiles have by this much
_SLACK = 0.1  # of the distance to a light: a smaller move is well within budget.py's hysteresis


class Room(NamedTuple):
    """Holds the atlas's limit and its present size, in cells."""

    most: int
    allocated: int


class Viewer(NamedTuple):
    """Holds what shadow planning needs to know of one camera."""

    key: int  # as `View.key`
    camera: CameraView
    on_screen: Mask  # the lights that reach into its view
    farthest: float  # how far its cascades must reach, in metres
    quality: Quality
    share: float  # its picture's height over the window's, and at most 1
    also_covered: Floats | None = None  # a box that an orthographic view's map must reach too


class Claims(NamedTuple):
    """Lists the sets of tiles that lights want, with one entry for each in every array.

    A light has one claim, which all the cameras share. But cascades are fitted to one camera, so
    a sun has a claim for each camera.
    """

    lights: Records
    ids: Ints  # the same from frame to frame
    counts: Ints  # how many tiles
    seen: Mask  # (viewers, claims): whether that camera will read the tiles


class TileSizer:
    """Chooses tile sizes. It remembers the last frame's, so no light flickers between two."""

    def __init__(self, warn_once: WarnOnce) -> None:
        self._warn_once = warn_once
        self._ids: Ints = np.zeros(0, np.int64)
        self._sizes: Ints = self._ids
        # What the sizes were chosen for, and how far the cameras may go before they are again.
        self._lights: Records | None = None
        self._inputs: object = None
        self._places: list[list[float]] = []
        self._slack = 0.0

    def choose(self, claims: Claims, viewers: list[Viewer], room: Room) -> Ints:
        """Return each claim's tile size, or 0 for no shadow. The camera that needs most decides."""
        inputs = (
            claims.ids.tobytes(),
            claims.lights["resolution"].tobytes(),
            claims.counts.tobytes(),
            claims.seen.tobytes(),
            [(it.quality, it.share, it.camera.tan_y, it.camera.half_y) for it in viewers],
            room,
        )
        is_same = inputs == self._inputs and (
            claims.lights is self._lights or self._slack == math.inf
        )
        if not is_same or self.have_strayed(viewers):
            places = [viewer.camera.position.tolist() for viewer in viewers]
            self._sizes = self._shared_out(claims, viewers, room)
            self._ids, self._lights, self._inputs = claims.ids, claims.lights, inputs
            self._places, self._slack = places, _SLACK * _nearest_local_light(claims, places)
        return self._sizes

    def have_strayed(self, viewers: list[Viewer]) -> bool:
        """Return whether the same cameras have moved so far that sizes must be chosen again."""
        return self._slack < math.inf and any(
            math.dist(viewer.camera.eye, place) > self._slack
            for viewer, place in zip(viewers, self._places, strict=True)
        )

    def _shared_out(self, claims: Claims, viewers: list[Viewer], room: Room) -> Ints:
        lights, ids, counts, seen = claims
        quality = viewers[0].quality  # the sizes of maps are the same in every camera's
        held = np.zeros(len(lights), np.int64)
        known, found = lookup(self._ids, ids)
        held[found] = self._sizes[known]
        sizes, on_screen = np.zeros_like(held), seen.any(axis=0)
        asking = (counts > 0) & on_screen
        if asking.any():
            asked = Claims(lights[asking], ids[asking], counts[asking], seen[:, asking])
            sizes[asking] = budget.share_out(_requests(asked, held[asking], viewers), room.most)
            self._report(asked.lights, sizes[asking], quality)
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


def _nearest_local_light(claims: Claims, places: list[list[float]]) -> float:
    """Return the least distance from a camera to a shadowed local light that is in view."""
    matters = (claims.counts > 0) & (claims.lights["kind"] != DIRECTIONAL) & claims.seen.any(axis=0)
    gaps = claims.lights["position"][matters, None] - places
    return math.sqrt((gaps**2).sum(axis=2).min(initial=math.inf))


def _requests(claims: Claims, held: Ints, viewers: list[Viewer]) -> budget.Requests:
    """Return what each light asks for. A local light ranks by how much screen it could light."""
    lights, counts, quality = claims.lights, claims.counts, viewers[0].quality
    is_sun, chosen = lights["kind"] == DIRECTIONAL, lights["resolution"]
    radius, coverage = useful_radius(lights, dimming=16), np.zeros(len(lights))
    for viewer, seen in zip(viewers, claims.seen, strict=True):
        camera = viewer.camera
        distance = np.linalg.norm(lights["position"] - camera.position, axis=1)
        of_view = radius / np.maximum(camera.half_y + distance * camera.tan_y, 1e-9)
        coverage = np.maximum(coverage, np.where(is_sun, 1, of_view) * (seen * viewer.share))
    local = np.where(counts == 1, quality.spot, quality.cube_face)
    largest = np.where(is_sun, quality.cascade, local)
    largest = np.where(chosen > 0, chosen.clip(max=quality.largest_override), largest)
    # A narrow cone covers less of the screen than its reach does.
    share = np.where(counts == 1, np.tan(np.radians(lights["outer_angle"].clip(1, 45))), 1)
    wanted = np.where(is_sun, _FAVOURED * coverage, np.minimum(coverage, 2) * share)
    ideal = largest * np.where(chosen > 0, _FAVOURED, wanted)
    priority = np.where(is_sun, np.inf, coverage * lights["radiance"].max(axis=1))
    return budget.Requests(ideal, largest, counts, priority, held)
