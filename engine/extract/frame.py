"""One frame as plain data: the visibility system writes it, and the passes read it.

Every position is relative to an origin near the camera, which keeps 32 bits enough on the GPU.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from engine.extract.batch_keys import BatchKey, BatchKeysInUse
from engine.lighting.packing import Lighting
from engine.maths.arrays import Floats, Ints, Records
from engine.maths.camera_view import CameraView


class Batch(NamedTuple):
    """One draw call: a run of a draw list's slots."""

    key: BatchKey
    mirrored: bool
    first: int
    instances: int


@dataclass(frozen=True)
class DrawList:
    slots: Ints
    batches: list[Batch]


@dataclass(frozen=True)
class InstanceRecords:
    """What the vertex shader reads for each slot, and the slots changed since the last frame."""

    transforms: Records
    boxes: Floats  # for the CPU alone
    moved: Ints
    materials: Records
    material_changed: Ints
    joints: Records  # placements too
    posed: Ints
    morph_weights: Floats
    batch_keys: BatchKeysInUse


@dataclass(frozen=True)
class ShadowJob:
    """A tile of the atlas to clear and draw again."""

    viewport: tuple[int, int, int, int]
    clip_from_world: Floats
    automatic_bias: bool
    casters: DrawList
    from_outside: bool  # the light is inside none of them


@dataclass(frozen=True)
class Shadows:
    """Every shadow map in the atlas, and those that are out of date."""

    atlas_size: tuple[int, int]
    views: Records  # as in lighting/shadow_views.py, a light's views next to each other
    jobs: list[ShadowJob] = field(default_factory=list)
    cascade_splits: tuple[float, float, float] = (1, 1, 0)  # as `CascadeSplits.for_shaders`


class Effects(NamedTuple):
    """What the settings, the quality and the scene add up to."""

    linear: bool
    exposure: float = 1
    fog: bool = False
    scattering: bool = False  # whether any light shows in the fog
    sky: bool = False
    occlusion: bool = False
    bloom: bool = False
    anisotropy: bool = False
    reduced_shading: bool = False
    hdr_target: bool = False  # the scene is drawn as light, and a later pass shows it


@dataclass(frozen=True)
class Frame:
    size: tuple[int, int]
    origin: Floats  # in the world
    camera: CameraView
    player: CameraView  # the same, unless an EditorCamera looks on
    cascade_camera: Floats
    farthest: float  # no visible surface is further from the eye
    instances: InstanceRecords
    opaque: DrawList
    transparent: DrawList  # from the back to the front
    lighting: Lighting
    shadows: Shadows
    effects: Effects


@dataclass
class FrameState:
    """Where the visibility system leaves the frame for the passes."""

    frame: Frame | None = None  # None while there is nothing to see
    last_view: tuple[Floats, CameraView] | None = None  # the last frame's origin and player
