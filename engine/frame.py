"""One frame as plain data: the visibility system writes it, and the passes read it.

Every position is relative to an origin near the camera, which keeps 32 bits enough on the GPU.
"""

from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats, Ints, Records
from engine.resources.picture import Picture
from engine.viewpoint import Viewpoint
from engine.world.looks import Look


@dataclass(frozen=True)
class Batch:
    """One draw call: a run of a draw list's slots."""

    look: Look
    mirrored: bool
    first: int
    count: int


@dataclass(frozen=True)
class DrawList:
    slots: Ints
    batches: list[Batch]


@dataclass(frozen=True)
class InstanceRecords:
    """What the vertex shader reads for each slot, and the slots changed since the last frame."""

    placements: Records
    moved: Ints
    surfaces: Records
    restyled: Ints


@dataclass(frozen=True)
class ShadowJob:
    """A tile of the atlas to clear and draw again."""

    viewport: tuple[int, int, int, int]
    clip_from_world: Floats
    automatic_bias: bool
    casters: DrawList


@dataclass(frozen=True)
class Shadows:
    """Every shadow map in the atlas, and those that are out of date."""

    atlas_size: tuple[int, int]
    views: Records  # as in lighting/shadow_views.py, a light's views next to each other
    jobs: list[ShadowJob] = field(default_factory=list)
    cascade_ladder: tuple[float, float] = (1, 2)  # where the first ends, and the ratio to the next


@dataclass(frozen=True)
class Lighting:
    """The lights that can be seen, suns first, packed for the shaders."""

    lights: Records  # as in lighting/lights.py
    switched_on: int  # in the whole scene
    records: Records
    sun_count: int
    tiles: Records
    cookies: tuple[Picture, ...]
    features: frozenset[str]  # the shader code that this scene's lights need
    cluster_masks: Ints = field(default_factory=lambda: np.zeros((1, 1), np.uint32))
    cluster_depths: tuple[float, float] = (1, 2)


@dataclass(frozen=True)
class Frame:
    size: tuple[int, int]
    eye: Viewpoint
    farthest: float  # no visible surface is further from the eye
    instances: InstanceRecords
    visible: DrawList
    lighting: Lighting
    shadows: Shadows


@dataclass
class Stage:
    """Where the systems of one App hand the frame on. It is None while there is nothing to see."""

    size: tuple[int, int]
    pixel_ratio: float = 1
    real_dt: float = 0  # in a window: how long the last frame really took
    frame: Frame | None = None
