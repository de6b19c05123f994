"""Chooses the size of each light's shadow maps."""

from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components.light import DIRECTIONAL
from engine.core.errors import WarnOnce
from engine.lighting import budget
from engine.lighting.atlas import cells_for
from engine.lighting.lights import useful_radius
from engine.lighting.quality import Quality
from engine.maths.arrays import Floats, Ints, Mask, Records, lookup
from engine.maths.camera_view import CameraView

_FAVOURED = 4  # suns and chosen resolutions shrink only after other tiles have by this much
_SLACK = 0.1  # of the distance to a light: a smaller change is well within budget.py's hysteresis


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
        self._inputs: object = None  # what the sizes were chosen for
        # The shadowed local lights in view, and the cameras' distances that the sizes are for.
        self._watched: Ints = np.zeros(0, np.intp)
        self._distances: Floats = np.zeros((0, 0))
        # Lights and cameras' places that had not strayed, and how far the cameras might yet go.
        self._checked: tuple[Records, list[glm.dvec3], float] | None = None

    def choose(self, claims: Claims, viewers: list[Viewer], room: Room) -> Ints:
        """Return each claim's tile size, or 0 for no shadow. The camera that needs most decides."""
        inputs = (
            [it.tobytes() for it in (claims.ids, claims.counts, claims.seen)],
            [claims.lights[name].tobytes() for name in ("kind", "resolution")],
            [(it.quality, it.share) for it in viewers],
            room,
        )
        if inputs == self._inputs and not len(self._watched):  # as when only a sun turns
            return self._sizes
        self._inputs = inputs
        self._sizes, self._ids = self._shared_out(claims, viewers, room), claims.ids
        is_local = claims.lights["kind"] != DIRECTIONAL
        self._watched = ((claims.counts > 0) & is_local & claims.seen.any(axis=0)).nonzero()[0]
        self._distances, self._checked = self._distances_now(claims.lights, viewers), None
        return self._sizes

    def have_strayed(self, lights: Records, viewers: list[Viewer]) -> bool:
        """Return whether the same lights and cameras have moved enough to `choose` again."""
        if not len(self._watched):
            return False
        eyes = [viewer.camera.eye for viewer in viewers]
        if self._checked and lights is self._checked[0]:
            _, before, spare = self._checked
            if max(map(glm.distance, eyes, before)) <= spare:
                return False
        change = np.abs(self._distances_now(lights, viewers) - self._distances)
        spare = float(np.minimum.reduce(_SLACK * self._distances - change, axis=None))
        self._checked = lights, eyes, spare
        return spare < 0

    def _distances_now(self, lights: Records, viewers: list[Viewer]) -> Floats:
        eyes = np.array([viewer.camera.position for viewer in viewers])
        gaps = lights["position"].take(self._watched, axis=0) - eyes[:, None]
        return np.asarray(np.sqrt(np.add.reduce(gaps * gaps, axis=2)))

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
