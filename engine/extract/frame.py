"""Defines `Frame`: all that is needed to draw one frame, as plain data.

`VisibilitySystem` makes a frame from the world and leaves it in the `FrameState`. The passes read
it from there. A frame is valid until the next one is made, since the two share their large arrays.
No pass may change it. Its inner parts are not frozen only because those are slower to make.

Positions are in metres from `Frame.origin`, a point near the camera, so that 32-bit floats are
precise enough on the GPU however large the world is. A *slot* is an entity's index in the scene's
arrays (see `engine/world/scene.py`), and also in the GPU's per-instance data.
"""

import bisect
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.components.settings import SHADED_VIEWS
from engine.extract.batch_keys import BatchKey, BatchKeysInUse
from engine.extract.cameras import CameraSet
from engine.extract.particles import NO_PARTICLES, ParticleList, ParticleRecords
from engine.lighting.packing import Lighting, LightSet
from engine.maths.arrays import Floats, Ints, Mask, Records
from engine.maths.camera_view import CameraView
from engine.resources.render_texture import RenderTexture
from engine.resources.sky import Sky
from engine.world.particles.simulation import ParticleSimulation

if TYPE_CHECKING:
    from engine.extract.traced_scene import TracedScene

Rect = tuple[int, int, int, int]  # left, bottom, width and height, in pixels
Rgb = tuple[float, ...]
MANY_MESHES = 2000  # with fewer in view, `View.nearest` is worth finding only in a deep view
DEEP_VIEW = 800  # times `near`. A step of the depth buffer there is 1/20,000 of the distance


class Batch(NamedTuple):
    """One draw call, of consecutive slots in a `DrawList`."""

    key: BatchKey  # the mesh, the textures and the pipeline state
    mirrored: bool  # the matrices have a negative determinant, which reverses the winding order
    first: int  # an index into `DrawList.slots`
    instances: int  # how many slots, from that one on


@dataclass(eq=False)
class DrawList:
    """The meshes that one pass draws, grouped into batches."""

    slots: Ints  # it must not change once it has been drawn, since the GPU keeps a copy
    batches: list[Batch]  # in the order of drawing
    # What a renderer has worked out from it, in case it is drawn again.
    prepared: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def slots_of(self, batch: Batch) -> Ints:
        """Return the slots that one of the batches draws."""
        return self.slots[batch.first : batch.first + batch.instances]

    def equals(self, other: "DrawList") -> bool:
        """Return whether another list has the same batches of the same slots."""
        return self.batches == other.batches and self.slots.tobytes() == other.slots.tobytes()

    def in_parts(self, counts: Ints) -> list["DrawList"]:
        """Return a list for each run of this many slots. They share `slots`, and so its upload."""
        ends, parts = counts.cumsum().tolist(), [DrawList(self.slots, []) for _ in counts]
        for batch in self.batches:
            parts[bisect.bisect_right(ends, batch.first)].batches.append(batch)
        return parts

    def grouped(self, groups: Sequence[Hashable]) -> "DrawList":
        """Return a list that joins the batches of each group, with the key of the first one.

        `groups` has a value for each batch.
        """
        members: dict[Hashable, list[Batch]] = {}
        for group, batch in zip(groups, self.batches, strict=True):
            members.setdefault(group, []).append(batch)
        if len(members) == len(self.batches):
            return self
        slots: list[Ints] = []
        batches, first = [], 0
        for joined in members.values():
            slots += map(self.slots_of, joined)
            count = sum(it.instances for it in joined)
            batches.append(joined[0]._replace(first=first, instances=count))
            first += count
        return DrawList(np.concatenate(slots), batches)

    def only(self, batches: Iterable[Batch]) -> "DrawList":
        """Return the meshes of some of its batches."""
        is_kept = np.zeros(len(self.slots), bool)
        for _, _, first, instances in batches:
            is_kept[first : first + instances] = True
        return self.where(is_kept)

    def where(self, is_kept: Mask) -> "DrawList":
        """Return the meshes that a mask over `slots` keeps, in the same order."""
        if is_kept.all():
            return self
        return self.taken(is_kept.nonzero()[0], self.spans())

    def spans(self) -> Ints:
        """Return the start and the end of each batch, as indices into `slots`."""
        return np.array([(it.first, it.first + it.instances) for it in self.batches], np.intp)

    def taken(self, kept: Ints, spans: Ints) -> "DrawList":
        """Return the meshes at some rising indices into `slots`, given the list's `spans`."""
        parts = zip(self.batches, kept.searchsorted(spans).tolist(), strict=True)
        batches = [
            Batch(it.key, it.mirrored, first, end - first)
            for it, (first, end) in parts
            if end > first
        ]
        return DrawList(self.slots.take(kept), batches)


@dataclass
class InstanceRecords:
    """The per-instance data of all the scene's meshes, whether or not they are in view.

    The arrays last from frame to frame. `moved`, `material_changed` and `posed` list the elements
    that changed since the last frame, so that the renderer uploads only those.
    """

    entities: Ints  # by slot, for the slots that have a mesh
    transforms: Records  # by slot, as `shader_layout.INSTANCE_TRANSFORM`
    boxes: Floats  # (6, slots): the low and high corners of the bounding boxes; never uploaded
    moved: Ints  # slots
    materials: Records  # by slot, as `shader_layout.MATERIAL`
    material_changed: Ints  # slots
    joints: Records  # the skinning matrices of all the skeletons, in the layout of `transforms`
    posed: Ints  # indices into `joints`
    morph_weights: Floats  # a row for each Morph; it is a new array whenever a weight has changed
    batch_keys: BatchKeysInUse
    reflection_bits: Ints  # by slot: one for each `reflection_layers.Layer` that its mesh is in
    has_changed: bool  # some transform, material or pose differs from the last frame's


class Tints(NamedTuple):
    """The see-through casters of one shadow map, and the tile for what they let through."""

    viewport: Rect  # in the atlas
    light: tuple[float, ...]  # its position and 1, or for a sun the direction to it and 0
    casters: DrawList
    round_light: DrawList  # those whose boxes hold the light, which are not among `casters`


class ShadowPatch(NamedTuple):
    """The parts of a tile that are out of date, and the casters that may cover those."""

    areas: list[Rect]  # in the atlas
    casters: DrawList


@dataclass(eq=False)
class ShadowJob:
    """One tile of the shadow atlas to clear and draw again. A `patch` has the same result."""

    viewport: Rect  # in the atlas
    clip_from_world: Floats  # 4x4
    automatic_bias: bool  # the light sets no bias of its own, so draw with a polygon offset
    listed: DrawList | Callable[[], DrawList]  # with a patch, they are seldom asked for
    from_outside: bool  # the light is inside no caster, so closed meshes' back faces may be culled
    tints: Tints | None = None
    patch: ShadowPatch | None = None

    @property
    def casters(self) -> DrawList:
        """All the meshes that cast a shadow in it."""
        return self.listed if isinstance(self.listed, DrawList) else self.listed()


@dataclass
class Shadows:
    """The layout of the shadow atlas, and the tiles that must be drawn in this frame."""

    atlas_size: tuple[int, int]  # in texels; (0, 0) if there is no atlas
    views: Records  # one for each tile, as `shadow_views.VIEW`; a light's views are consecutive
    jobs: list[ShadowJob] = field(default_factory=list)  # all other tiles are kept as they are
    cascade_splits: tuple[float, float, float] = (1, 1, 0)  # see `CascadeSplits.for_shaders`


class Effects(NamedTuple):
    """The rendering features that are on, given the settings, the quality level and the scene."""

    linear: bool  # the "hdr" pipeline, which lights in linear colour. "classic" has none of these
    exposure: float = 1
    fog: bool = False
    scattering: bool = False  # volumetric light: some light's beam shows in the fog
    sky: bool = False
    occlusion: bool = False  # screen-space ambient occlusion
    bounce: bool = False  # light that bounces off meshes, and a sky that they hide
    reflections: int = 0  # a bit for each `reflection_layers.Layer` in use; 0 if none is traced
    bloom: float = 0  # its strength
    anisotropy: bool = False  # anisotropic texture filtering
    hdr_target: bool = False  # the lit pass writes linear light, and the post pass tone maps it
    see_through: bool = False  # some mesh of the scene is blended or transmissive
    refraction: bool = False  # some mesh of the scene is transmissive
    lit_particles: bool = False  # the world has had an emitter of lit particles
    one_tap: bool = False  # shadows are filtered with a single tap
    msaa: int = 0  # the samples that the settings ask for
    debug_view: str = "lit"  # one of `settings.VIEWS`
    post_effects: tuple[int, ...] | None = None  # the ids of those that may run, or None for all

    @property
    def is_held(self) -> bool:
        """Whether these are an earlier frame's, while the programs for the true ones compile."""
        return self.post_effects is not None

    @property
    def is_shaded(self) -> bool:
        """Whether the view shows light, and not the colours of a debug view."""
        return self.debug_view in SHADED_VIEWS


class Environment(NamedTuple):
    """The light and the colours that surround the scene. The colours are sRGB."""

    ambient: Rgb
    background: Rgb
    fog_color: Rgb
    fog_density: float  # per metre
    sky: Sky | None
    sky_intensity: float  # the factor on its texels


@dataclass(frozen=True)
class View:
    """A View is what one camera sees in one frame. A `RenderPass` is given one to draw.

    Its positions are relative to the frame's `origin`. It is valid only in that frame.
    """

    camera: CameraView
    """The camera's `position`, `forward`, `near`, `far` and `clip_from_world` matrix."""
    viewport: Rect
    """The left, bottom, width and height in pixels of its place in the window or in `target`."""
    target: RenderTexture | None
    """What the camera draws into, or None for the window."""
    size: tuple[int, int]
    """The width and height in pixels that it is drawn at: the viewport's times the render scale."""
    effects: Effects
    """Which of the engine's effects are on, such as `fog` and `bloom`. `linear` means "hdr"."""
    opaque: DrawList
    """The opaque and alpha-masked meshes in view, and the blended ones whose alpha may reach 1."""
    transparent: DrawList
    """The blended and the transmissive meshes in view, by their centres from back to front."""
    lighting: Lighting
    """The lights that reach into the view, packed for the engine's shaders."""
    shadows: Shadows
    """The shadow atlas's `atlas_size`, and its `jobs`: one for each map that is out of date.

    A job has a `viewport` in the atlas, a `clip_from_world` matrix and its `casters`. Its
    `automatic_bias` is False if the light has a bias of its own.
    """
    cascade_camera: Floats
    """The position of the camera that the shadow cascades were fitted to."""
    farthest: float
    """A distance in metres from the camera that no visible surface is beyond."""
    key: int = 0
    """A number that is the same in each frame: 0 for the main view, or the camera's entity."""
    entity: int = 0
    """The camera's entity, or 0 for the sandbox's camera."""
    nearest: float = 0
    """A depth in metres along the view that no visible surface is nearer than. It may be 0."""
    particles: ParticleList = NO_PARTICLES
    """The particles in front of the camera. The lit pass draws them."""

    @property
    def mesh_count(self) -> int:
        """How many meshes are in view."""
        blended = self.opaque.batches if self.transparent.batches else ()
        in_both = sum(batch.instances for batch in blended if batch.key.is_see_through)
        return len(self.opaque.slots) + len(self.transparent.slots) - in_both


def is_repeat(view: View) -> bool:
    """Return whether `App.capture` is drawing the view whose key is `~view.key` again."""
    return view.key < 0


@dataclass(frozen=True)
class Frame:
    """All that the passes need to draw one frame."""

    size: tuple[int, int]  # of the window, in pixels
    origin: Floats  # in the world; every other position is relative to it
    time: float  # as `App.time`
    instances: InstanceRecords
    lights: LightSet
    environment: Environment
    views: tuple[View, ...]  # in the order of drawing
    main: View  # the one of `views` that the HUD, picking and the statistics follow
    player: CameraView  # the game's camera. It is `main.camera`, unless the editor's is in use
    traced: "TracedScene | None" = None  # what rays can hit, for bounce light and reflections
    settles: bool = False  # what converges over frames must reach its end in this one
    world: object = None  # a new object when the world is replaced, and all history is out of date
    particles: ParticleRecords | None = None  # None until the world has had an emitter


@dataclass
class FrameState:
    """Holds the current frame, which `VisibilitySystem` writes and the passes read."""

    frame: Frame | None = None  # None before visibility has run, or with no camera or no pixels
    cameras: CameraSet | None = None  # the game's, as of the last frame that was drawn
    settles: bool = False  # `App.settle` sets it for the frame that it draws
    has_only_own_passes: bool = False  # so it is known what the next frame's passes will read
    particles: ParticleSimulation | None = None  # `ParticleSystem` leaves it here
    last_frame: Frame | None = None  # until visibility runs again, since they share arrays
