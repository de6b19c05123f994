"""Fitting a sun's shadow maps to what the camera can see.

Cascades end at fixed distances from the eye: the powers of one ratio, and in the foreground also
the half powers. Which map shades a point then depends on its distance alone, not on the size of
the scene or where the camera looks. Cascades nearer than anything, or further than everything, are
left out, so a tabletop and a city each get the ones they need, and gaining or losing one changes
nothing on screen.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.maths.arrays import Floats
from engine.maths.camera_view import Viewpoint

MOST_CASCADES = 10
WHOLE_SCENE = 0  # the name of a map that holds every caster; rungs are named from 1
_FILTER_ROOM = 1 / 32  # of a map's half-width
_FOREGROUND = 64  # near-plane distances: what is this close gets a player's closest look


@dataclass(frozen=True)
class Splits:
    """The distances at which cascades may end. Each is a rung, and has a whole number.

    From `knee` up, rung n ends at `ratio ** n`. Below it, two rungs make one such step.
    """

    ratio: float
    knee: int

    def end_of(self, rung: int) -> float:
        return float(self.ratio ** max(rung, (rung + self.knee) / 2))

    def rung_at(self, distance: float) -> int:
        """The first rung that reaches this distance."""
        power = math.log(distance, self.ratio)
        return math.ceil(power + min(power - self.knee, 0))


@dataclass(frozen=True)
class Ladder:
    """The rungs that one frame uses."""

    splits: Splits
    rungs: range
    longest: float  # nothing can be seen further away

    @property
    def for_shaders(self) -> tuple[float, float, float]:
        """The uniform `cascade_ladder` of shaders/shadow_maps.glsl."""
        ratio, knee = self.splits.ratio, self.splits.knee
        return 1 / self.splits.end_of(knee), 1 / math.log2(ratio), knee - self.rungs[0]


@dataclass(frozen=True)
class Cascade:
    name: int  # the same from frame to frame
    centre: Floats
    half_width: float


def choose_splits(eye: Viewpoint, ratio: float, *, fine_foreground: bool) -> Splits:
    """Without a `fine_foreground`, the half steps are all nearer than the near plane."""
    knee = _FOREGROUND * eye.near if fine_foreground else eye.near / ratio
    return Splits(ratio, math.ceil(math.log(knee, ratio)))


def first_rung(eye: Viewpoint, splits: Splits, nearest: float) -> int:
    """The rung of the nearest mesh. One that ended just past the near plane would shade little."""
    return splits.rung_at(max(nearest, 4 * eye.near))


def choose_ladder(eye: Viewpoint, splits: Splits, first: int, farthest: float, most: int) -> Ladder:
    """The rungs from `first` to the one that covers surfaces `farthest` away.

    If they are more than `most`, those in the foreground are merged. The rest are kept, up to
    `MOST_CASCADES`, or a distant skyline would blur the shadows at the player's feet.
    """
    longest = eye.far * math.hypot(1, eye.tan_corner)
    last = splits.rung_at(max(min(farthest, longest), eye.near))
    merged = min(last - most + 1, splits.rung_at(_FOREGROUND * eye.near))
    first = min(max(first, merged, last - MOST_CASCADES + 1), last)
    return Ladder(splits, range(first, last + 1), longest)


def around_rungs(ladder: Ladder, eye: Viewpoint) -> list[Cascade]:
    """For each rung, the sphere round what is seen within it: a cone with a round end."""
    cosine = 1 / math.hypot(1, eye.tan_corner)
    ahead = min(cosine, 0.5 / cosine)
    radius = math.sqrt(1 - 2 * ahead * cosine + ahead**2)
    ends = {rung: min(ladder.splits.end_of(rung), ladder.longest) for rung in ladder.rungs}
    return [
        Cascade(1 + rung % MOST_CASCADES, eye.position + eye.forward * end * ahead, end * radius)
        for rung, end in ends.items()
    ]


def around_box_view(eye: Viewpoint, scene: Floats) -> Cascade:
    """An orthographic camera needs the same detail at every depth, so one sphere serves."""
    near, far = eye.depths_within(scene)
    radius = math.hypot(eye.half_x, eye.half_y, (far - near) / 2)
    return Cascade(1, eye.position + eye.forward * (near + far) / 2, radius)


def fit(
    spheres: list[Cascade],
    basis: Floats,
    casters: Floats,
    softness: float,
    slack: float,
    strides: int,
) -> list[Cascade]:
    """A sun's maps, finest first. `casters` is the box round them; `softness` is tan(size).

    A map moves by whole strides, of which its width holds `strides`, so it stays valid while the
    camera moves less. Half a stride is kept spare on each side.
    """
    margin = 1 / (1 - 1 / strides - _FILTER_ROOM)
    low, high = casters.reshape(2, 3)
    across, upward, deep = np.abs(basis.T) @ (high - low) / 2
    scene_radius = _rounded_up(max(across, upward) + 2 * deep * softness, steps=4)

    cascades: list[Cascade] = []
    for sphere in spheres:
        if scene_radius <= sphere.half_width * slack:
            return [*cascades, Cascade(WHOLE_SCENE, (low + high) / 2, scene_radius * margin)]
        half_width = _rounded_up(sphere.half_width, steps=8) * margin
        cascades.append(Cascade(sphere.name, sphere.centre, half_width))
    return cascades


def snapped(
    centres: Floats, bases: Floats, half_widths: Floats, sizes: Floats, strides: int
) -> Floats:
    """Centres moved onto a grid of whole texels that is fixed in the world: no edge shimmers."""
    step = (2 * half_widths / sizes * np.maximum(sizes // strides, 1))[:, None]
    local = np.einsum("ni,nij->nj", centres, bases)
    return np.asarray(np.einsum("nij,nj->ni", bases, np.round(local / step) * step))


def _rounded_up(length: float, steps: int) -> float:
    """To one of `steps` sizes an octave, so that a small change leaves the texels as they are."""
    return float(2 ** (math.ceil(steps * math.log2(max(length, 1e-9))) / steps))
