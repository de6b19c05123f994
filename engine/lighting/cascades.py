"""Fits a sun's cascaded shadow maps to what the camera can see.

Cascades end at fixed distances from the camera: the powers of one ratio, and in the foreground also
the half powers. Which map shades a point then depends on its distance alone, not on the size of
the scene or where the camera looks. Cascades nearer than anything, or further than everything, are
left out, so a tabletop and a city each get the ones they need, and gaining or losing one changes
nothing on screen.
"""

import bisect
import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

from pyglm import glm

from engine.maths.arrays import Floats
from engine.maths.camera_view import CameraView, Lens
from engine.maths.geometry import Box

MOST_CASCADES = 10
WHOLE_SCENE = 0  # the name of a map that holds every caster; cascades are named from 1
# In half-widths. Along the light, a map moves in long strides, which cost it no texels.
_DEPTH_STRIDE = 1 / 2
DEEPEST = 1 + _DEPTH_STRIDE / 2  # how far past its centre a map's casters may matter
_FILTER_ROOM = 1 / 32  # of a map's half-width
BLEND = 0.25  # the share of a cascade over which the shaders fade it into the next
_OVERLAP = BLEND + 0.05  # for rounding
_FOREGROUND = 64  # near-plane distances: a player sees the most detail in what is this close


class SplitScheme(NamedTuple):
    """Defines the distances at which cascades may end. Each is a split, with a whole number.

    From `knee` up, split n is at `ratio ** n`. Below it, two splits make one such step.
    """

    ratio: float
    knee: int

    def end_of(self, split: int) -> float:
        """Return a split's distance from the camera, in metres."""
        return float(self.ratio ** max(split, (split + self.knee) / 2))

    def split_at(self, distance: float) -> int:
        """Return the first split that reaches this distance."""
        power = math.log(distance, self.ratio)
        return math.ceil(power + min(power - self.knee, 0))


class CascadeSplits(NamedTuple):
    """Holds the splits that one frame uses."""

    scheme: SplitScheme
    numbers: range
    longest: float  # nothing can be seen further away

    @property
    def for_shaders(self) -> tuple[float, float, float]:
        """Return the uniform `cascade_splits` of shaders/shadow_maps.glsl."""
        ratio, knee = self.scheme.ratio, self.scheme.knee
        return 1 / self.scheme.end_of(knee), 1 / math.log2(ratio), knee - self.numbers[0]


class Cascade(NamedTuple):
    """Holds the sphere that one of a sun's shadow maps must cover."""

    name: int  # the same from frame to frame
    half_width: float
    ahead: float = 0  # how far its centre is in front of the camera
    centre: glm.dvec3 | None = None  # if it does not follow the camera


class SplitLadder:
    """Holds the splits that one lens may use. Each is a rung, counted from the near plane.

    With `fine_foreground`, near splits are twice as dense.
    """

    def __init__(self, lens: Lens, ratio: float, fine_foreground: bool) -> None:
        near, self._longest = lens.near, lens.far * math.hypot(1, lens.tan_x, lens.tan_y)
        knee = _FOREGROUND * near if fine_foreground else near / ratio
        self._scheme = scheme = SplitScheme(ratio, math.ceil(math.log(knee, ratio)))
        self._numbers = range(scheme.split_at(near), scheme.split_at(self._longest) + 1)
        # A cascade that ended within four near-plane distances would shade little.
        self._shortest, self._foreground = map(scheme.split_at, (4 * near, _FOREGROUND * near))
        ends = list(map(scheme.end_of, self._numbers[:-1]))
        # This gives the first rung that reaches a distance, or else the last.
        self.rung_at = functools.partial(bisect.bisect_left, ends)

    def splits(self, nearest: int, farthest: int, most: int) -> CascadeSplits:
        """Return the splits that cover surfaces between two rungs.

        If they are more than `most`, those in the foreground are merged. The rest are kept, up to
        `MOST_CASCADES`, or a distant skyline would blur the shadows at the player's feet.
        """
        first, last = max(self._numbers[nearest], self._shortest), self._numbers[farthest]
        merged = min(last - most + 1, self._foreground)
        first = min(max(first, merged, last - MOST_CASCADES + 1), last)
        return CascadeSplits(self._scheme, range(first, last + 1), self._longest)


def cascades_around(cascade_splits: CascadeSplits, tan_corner: float) -> list[Cascade]:
    """Return for each split the bounding sphere of all that is in view within its distance."""
    cosine = 1 / math.hypot(1, tan_corner)
    ahead = min(cosine, 0.5 / cosine)
    radius, spheres = math.sqrt(1 - 2 * ahead * cosine + ahead**2), []
    for split in cascade_splits.numbers:
        end = min(cascade_splits.scheme.end_of(split), cascade_splits.longest)
        spheres.append(Cascade(1 + split % MOST_CASCADES, end * radius, end * ahead))
    return spheres


def around_box_view(camera: CameraView, scene: Floats) -> Cascade:
    """Return the one cascade of an orthographic camera, which needs equal detail at any depth."""
    near, far = map(float, camera.depths_within(scene))
    return Cascade(1, math.hypot(camera.half_x, camera.half_y, (far - near) / 2), (near + far) / 2)


def fit(
    spheres: Iterable[Cascade],
    basis: glm.dmat3x3,
    casters: Box,
    softness: float,
    slack: float,
    strides: int,
) -> list[Cascade]:
    """Return a sun's maps, finest first, with margins for snapping and filtering.

    `casters` is the box round the shadow casters, and `softness` is the tangent of the sun's size.
    Once a map of all the casters would be at most `slack` times as wide as a sphere, it ends the
    list.

    A map moves by whole strides, of which its width holds `strides`, so it stays valid while the
    camera moves less. Half a stride is kept spare on each side.
    """
    margin = 1 / (1 - 1 / strides - _FILTER_ROOM)
    low, high = glm.dvec3(*casters[:3]), glm.dvec3(*casters[3:])
    across, upward, deep = (
        glm.dot(glm.abs(axis), high - low) / 2 for axis in map(glm.dvec3, basis)
    )
    scene_radius = _rounded_up(max(across, upward) + 2 * deep * softness, steps=4)

    cascades: list[Cascade] = []
    for name, radius, ahead, _ in spheres:
        if scene_radius <= radius * slack:
            return [*cascades, Cascade(WHOLE_SCENE, scene_radius * margin, 0, (low + high) / 2)]
        cascades.append(Cascade(name, _rounded_up(radius, steps=8) * margin, ahead))
    return cascades


def snapped_centres(
    maps: list[Cascade],
    camera: CameraView,
    basis: glm.dmat3x3,
    origin: glm.dvec3,
    size: int,
    strides: int,
) -> list[glm.dvec3]:
    """Return the maps' centres on a grid of texels fixed in the world, so no edge shimmers."""
    across = 2 / size * max(size // strides, 1)
    stride, centres = glm.dvec3(across, across, _DEPTH_STRIDE), []
    eye, heading = (camera.eye + origin) * basis, camera.heading * basis
    for _, half_width, ahead, centre in maps:
        wanted = eye + heading * ahead if centre is None else (centre + origin) * basis
        step = stride * half_width
        centres.append(basis * (glm.floor(wanted / step + 0.5) * step) - origin)
    return centres


def read_between(
    splits: tuple[float, float, float], count: int, nearest: float, farthest: float
) -> range:
    """Return which of `count` cascades shade the points between two distances from the camera.

    `splits` is `CascadeSplits.for_shaders`. This follows `cascade_level` in the shaders.
    """

    def cascade_at(distance: float, margin: float) -> int:
        past_knee = math.log2(distance * splits[0]) * splits[1]
        level = past_knee + min(past_knee, 0) + splits[2]
        return min(max(math.ceil(level + margin), 0), count - 1)

    return range(cascade_at(nearest, -_OVERLAP), cascade_at(farthest, _OVERLAP) + 1)


def _rounded_up(length: float, steps: int) -> float:
    """Round up to one of `steps` sizes an octave, so that a small change moves no texel."""
    return float(2 ** (math.ceil(steps * math.log2(max(length, 1e-9))) / steps))
