"""One frame as plain data: the visibility system writes it, and the passes read it.

Every position is relative to an origin near the camera, which keeps 32 bits enough on the GPU.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from engine.extract.batch_keys import BatchKey, BatchKeysInUse
from engine.lighting.light_variant import LightVariant
from engine.maths.arrays import Floats, Ints, Records
from engine.maths.camera_view import CameraView
from engine.resources.image_data import ImageData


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


@dataclass(frozen=True)
class Lighting:
    """The lights, packed for the shaders."""

    lights: Records  # those that can be seen, as in lighting/lights.py
    switched_on: int  # in the whole scene
    records: Records
    first_lamp: int  # of the records; the lamps from here on are in the clusters
    tiles: Records
    cookies: tuple[ImageData, ...]
    code: LightVariant
    cluster_masks: Ints
    cluster_depths: tuple[float, float]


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


class EditorCamera(NamedTuple):
    """A camera that is no entity, at a place in the world."""

    position: Floats
    basis: Floats
    culls_for_player: bool


@dataclass
class Stage:
    """Where the systems of one App hand the frame on. It is None while there is nothing to see."""

    size: tuple[int, int]
    pixel_ratio: float = 1
    scale: float = 1  # of the size, that the scene is drawn at unless the settings say
    may_reduce_shading: bool = True
    dt: float = 0  # the frame's, whether or not the game is paused or slowed
    real_dt: float = 0  # in a window: how long the last frame really took
    frame: Frame | None = None
    last_view: tuple[Floats, CameraView] | None = None  # the origin and the eye last drawn from
    # The sandbox's. At a speed of 0, none of the game's code runs.
    speed: float = 1
    steps_once: bool = False
    editor_camera: EditorCamera | None = None
    hides_hud: bool = False
