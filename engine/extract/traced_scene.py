"""Keeps the shadow casters in a two-level BVH, for shaders/ray_tracing.glsl to trace rays in."""

from dataclasses import dataclass

import numpy as np

from engine.components import Flashlight, LightComponent, Material, MeshRef, Morph
from engine.components.animation import Rigged
from engine.extract.drawables import Drawables
from engine.extract.tracing import layout
from engine.extract.tracing.choice import Choice, distances
from engine.extract.tracing.glow import choices
from engine.extract.tracing.instance_tree import InstanceTree
from engine.extract.tracing.instances import Instances
from engine.extract.tracing.layout import MOST_FLASHLIGHTS, Flag, Texels
from engine.extract.tracing.pool import Pool
from engine.maths.arrays import Floats, Ints, Mask
from engine.world.changes import Changes
from engine.world.scene import Scene

_NEAR = 10.0  # metres: an emitter this far from the camera is sampled half as often
_NO_LIGHT = -1


@dataclass(frozen=True)
class TracedScene:
    """What rays can hit. Positions are relative to the frame's origin.

    The arrays last from frame to frame, so that the renderer uploads only the rows that changed.
    """

    version: object  # a new object whenever what rays would hit has changed, in the world
    is_complete: bool  # no mesh is waiting to be traced
    bounds: Floats | None  # (6, 1): the box round all that is traced
    emitted_power: float  # luminance times area, summed with the weights of the sampling
    instances: int
    texels: Texels  # as `tracing/layout.py` describes
    revision: int  # rises with every write to `texels`
    row_revisions: Ints  # by row of a data texture: the revision that last wrote it
    tree_nodes: int
    tree_centre: Floats  # with `tree_half_size`, the box that the tree's grid is laid over
    tree_half_size: Floats
    emitters: int
    flashlights: tuple[int, ...]  # slots


class TracedSceneBuilder:
    """Follows the scene's changes, with a bounded amount of work in each frame."""

    FOLLOWS = (MeshRef, Material)  # the components whose writes `update` must be told of

    def __init__(self, scene: Scene, drawables: Drawables) -> None:
        self._scene, self._drawables = scene, drawables
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._pool, self._choice = Pool(), Choice()
        self._instances, self._tree = Instances(self._scene, self._pool), InstanceTree(self._pool)
        self._last: TracedScene | None = None
        self._origin = self._drawables.origin
        self._casts: Mask = np.zeros(0, bool)
        self._camera_slot: int | None = None
        self._flashlights: tuple[int, ...] = ()
        self._emitters, self._emitted_power = 0, 0.0
        self._weighed_from: Floats = np.full(3, np.inf)  # in the world

    def update(self, changes: Changes, camera_position: Floats, *, finish: bool) -> TracedScene:
        """Apply the scene's changes, once `Drawables.update` has. `finish` leaves no work over.

        `camera_position` is relative to the frame's origin.
        """
        if changes.reset and self._last:
            self._start_afresh()
        instances, last, origin = self._instances, self._last, self._drawables.origin
        camera = np.asarray(camera_position, np.float64)
        is_shifted, self._origin = origin is not self._origin, origin
        if is_shifted:
            instances.place(np.flatnonzero(instances.is_traced), origin)
        reshaped, changed = self._follow(changes, camera, finish=finish)
        if self._pool.needs_compacting:
            instances.compact()
        self._tree.update(
            instances.boxes, instances.is_traced, changed=reshaped or is_shifted, finish=finish
        )
        if changed or np.abs(origin + camera - self._weighed_from).max() > _NEAR / 10:
            self._weigh_emitters(origin + camera)

        is_complete = self._choice.is_complete and not instances.is_waiting.any()
        is_same = last and (last.revision, last.is_complete) == (self._pool.revision, is_complete)
        if last and is_same and not (changed or is_shifted):
            return last
        boxes = instances.boxes.compress(instances.is_traced, axis=1)
        bounds = None
        if boxes.size:
            bounds = np.append(boxes[:3].min(axis=1) - origin, boxes[3:].max(axis=1) - origin)
        self._last = TracedScene(
            version=last.version if last and not changed else object(),
            is_complete=is_complete,
            bounds=None if bounds is None else bounds[:, None],
            emitted_power=self._emitted_power,
            instances=boxes.shape[1],
            texels=self._pool.texels,
            revision=self._pool.revision,
            row_revisions=self._pool.row_revisions,
            tree_nodes=self._tree.nodes,
            tree_centre=self._tree.centre - origin,
            tree_half_size=self._tree.half_size,
            emitters=self._emitters,
            flashlights=self._flashlights,
        )
        return self._last

    def _follow(self, changes: Changes, camera: Floats, *, finish: bool) -> tuple[bool, bool]:
        """Update the instances. Return whether their boxes may have changed, and if any has."""
        scene, instances, transforms = self._scene, self._instances, self._drawables.transforms
        replaced = changes.added | changes.removed
        rewritten = replaced | changes.written_to_any(self.FOLLOWS)
        is_touched = not self._last or rewritten.any() or changes.moved.any()
        if is_touched:
            self._casts = transforms.casts.copy()
            for deformed in (Rigged, Morph):
                self._casts[scene.slots_with(deformed)] = False
        moved = changes.moved if self._last else self._casts
        changed = is_chosen_again = self._choice.update(
            self._casts,
            transforms.boxes,
            moved if is_touched else None,
            self._origin,
            camera,
            finish=finish,
        )
        if is_chosen_again:
            changed = instances.choose(self._choice.slots)
        needs_exclusions = scene.camera_slot() != self._camera_slot
        if is_touched and len(self._choice.slots):
            instances.is_waiting |= rewritten[instances.slots] & (instances.slots >= 0)
            rows = np.flatnonzero(changes.moved[instances.slots] & instances.is_traced)
            changed |= len(rows) > 0 and instances.move(rows, self._origin)
            # One that gets a new parent is among the reshaped.
            needs_exclusions |= replaced.any() or changes.reshaped[instances.slots[rows]].any()
        if instances.is_waiting.any():
            changed |= instances.bind(self._origin, finish=finish)
            needs_exclusions = True
        return changed, (needs_exclusions and self._find_exclusions()) or changed

    def _find_exclusions(self) -> bool:
        """Mark the instances that some light shines through. Return whether any mark changed."""
        scene, instances = self._scene, self._instances
        rows = np.flatnonzero(instances.is_traced)
        slots = instances.slots[rows]
        owners = np.where(scene.rows(LightComponent)[slots] > 0, slots, _NO_LIGHT)
        lights = scene.slots_with(LightComponent)
        models = lights[scene.values(MeshRef, lights)["mesh"] < 0].tolist()
        flashlights = tuple(scene.slots_with(Flashlight)[:MOST_FLASHLIGHTS].tolist())
        self._camera_slot, is_held = scene.camera_slot(), np.zeros(len(rows), bool)
        if flashlights and self._camera_slot is not None:
            is_held = np.isin(slots, scene.family_of(self._camera_slot))
        if models:
            owner_of = np.full(len(scene), _NO_LIGHT, np.int32)
            for light in models:
                owner_of[scene.shadow_exclusions(light)] = light
            owners = np.where(owners == _NO_LIGHT, owner_of[slots], owners)
        records = instances.records
        was_held = records["shape"][rows] & Flag.HELD > 0
        differs = (records["light"][rows] != owners) | (was_held != is_held)
        changed, self._flashlights = flashlights != self._flashlights, flashlights
        if differs.any():
            records["light"][rows] = owners
            records["shape"][rows[was_held != is_held]] ^= np.uint32(Flag.HELD)
            instances.mark(rows[differs])
        return changed or bool(differs.any())

    def _weigh_emitters(self, camera: Floats) -> None:
        """Write the table that picks an emitter by its power, and its distance from the camera."""
        instances, self._weighed_from = self._instances, camera
        rows = np.flatnonzero(instances.glow)
        self._emitters, self._emitted_power = len(rows), 0.0
        if not len(rows):
            return
        gaps = distances(instances.boxes.take(rows, axis=1), camera)
        weights = instances.glow[rows] / (1 + (gaps / _NEAR) ** 2)
        table = choices(weights, layout.INSTANCES + layout.INSTANCE_TEXELS * rows)
        self._emitted_power = float(weights.sum())
        instances.records["probability"][rows] = table["probability"]
        instances.mark(rows)
        self._pool.write(layout.EMITTERS, layout.as_texels(table))
