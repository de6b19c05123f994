"""Keeps the shadow casters in a two-level BVH, for shaders/ray_tracing.glsl to trace rays in."""

from dataclasses import dataclass, replace

import numpy as np

from engine.components.animation import Rigged
from engine.extract.drawables import Drawables
from engine.extract.tracing import layout
from engine.extract.tracing.backlog import Backlog
from engine.extract.tracing.choice import Choice, distances
from engine.extract.tracing.exclusions import Exclusions
from engine.extract.tracing.glow import choices
from engine.extract.tracing.instance_tree import InstanceTree
from engine.extract.tracing.instances import Instances
from engine.extract.tracing.layout import Texels
from engine.extract.tracing.limbs import Limbs
from engine.extract.tracing.pool import Pool
from engine.extract.tracing.poses import Poses
from engine.maths.arrays import Floats, Ints, Mask
from engine.world.changes import Changes
from engine.world.scene import Scene

_NEAR = 10.0  # metres: an emitter this far from the camera is sampled half as often
# The camera alone changes the emitters' table only if this share of the photons would go to others.
_SHARE_TO_MOVE = 0.15


@dataclass(frozen=True)
class TracedScene:
    """What rays can hit. Positions are relative to the frame's origin.

    The arrays last from frame to frame, so that the renderer uploads only the pages that changed.
    """

    version: object  # a new object whenever the casters have changed, in the world
    is_complete: bool  # no mesh is waiting to be traced
    is_behind: bool  # some have changed, and will be followed in a later frame
    emitted_power: float  # luminance times area, summed with the weights of the sampling
    instances: int  # that cast shadows
    slots: Ints  # of all that are traced
    texels: Texels  # as `tracing/layout.py` describes
    revision: int  # rises with every write to `texels`
    page_revisions: Ints  # by page of `texels`: the revision that last wrote it
    tree_nodes: int
    tree_centre: Floats  # with `tree_half_size`, the box that the tree's grid is laid over
    tree_half_size: Floats
    emitters: int
    flashlights: tuple[int, ...]  # slots


class TracedSceneBuilder:
    """Follows the scene's changes, with a bounded amount of work in each frame."""

    FOLLOWS = Backlog.FOLLOWS  # the components whose writes `update` must be told of

    def __init__(self, scene: Scene, drawables: Drawables) -> None:
        self._scene, self._drawables = scene, drawables
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._pool, self._choice, self._backlog = Pool(), Choice(), Backlog()
        self._poses, self._tree = Poses(self._scene), InstanceTree(self._pool)
        self._instances = Instances(self._scene, self._pool, self._poses)
        self._limbs, self._with_limbs = Limbs(self._scene), False
        self._last: TracedScene | None = None
        self._is_idle = False  # no work is left over from earlier frames
        self._origin = self._drawables.origin
        self._casts: Mask = np.zeros(0, bool)
        self._wanted, self._every_mesh = self._casts, False
        self._exclusions = Exclusions(self._scene, self._instances)
        self._emitters, self._emitted_power = 0, 0.0
        self._weighed_from: Floats = np.full(3, np.inf)  # in the world

    def update(
        self,
        changes: Changes,
        camera_position: Floats,
        *,
        finish: bool,
        every_mesh: bool = False,
        with_limbs: bool = False,
    ) -> TracedScene:
        """Apply the scene's changes, once `Drawables.update` has. `finish` leaves no work over.

        `camera_position` is relative to the frame's origin. `every_mesh` adds those that cast no
        shadow, for reflections, as long as there is room for them all. `with_limbs` adds the
        skinned meshes that are animated, as tracing/limbs.py cuts them.
        """
        is_anew = (every_mesh, with_limbs) != (self._every_mesh, self._with_limbs)
        is_quiet = self._is_idle and self._drawables.is_untouched and not (is_anew or finish)
        if self._last and is_quiet and not self._has_new_work(camera_position):
            return self._last
        if changes.reset and self._last:
            self._start_afresh()
        instances, last, origin = self._instances, self._last, self._drawables.origin
        camera = np.asarray(camera_position, np.float64)
        is_shifted, self._origin = origin is not self._origin, origin
        if is_shifted:
            instances.shift(origin)
        arrivals = 0 if changes.only_moves else int(np.count_nonzero(changes.added))
        instances.begin_frame(arrivals, finish=finish)
        self._limbs.begin_frame()
        is_anew = is_anew or not last
        self._every_mesh, self._with_limbs = every_mesh, with_limbs
        if is_anew or not self._drawables.is_untouched:
            self._backlog.add(changes, is_first=is_anew)
        is_resting = self._backlog.is_resting(finish=finish)
        changed = not is_resting and self._follow(camera, finish=finish)
        if self._pool.needs_compacting:
            instances.compact()
        displaced = instances.take_displaced()
        self._tree.update(instances.boxes, instances.is_traced, displaced, finish=finish)
        if changed or (self._emitters and self._has_left_its_emitters(origin + camera)):
            self._weigh_emitters(origin + camera, may_keep=not changed)

        is_complete = self._choice.is_complete and self._backlog.is_empty
        is_complete = is_complete and self._poses.is_complete and not instances.any_waiting
        is_behind = not self._backlog.is_empty
        self._is_idle = is_complete and all(
            it.is_idle for it in (self._backlog, self._tree, self._poses, self._limbs, instances)
        )
        if last and last.revision == self._pool.revision and not (changed or is_shifted):
            if (last.is_complete, last.is_behind) != (is_complete, is_behind):
                self._last = last = replace(last, is_complete=is_complete, is_behind=is_behind)
            return last
        self._last = TracedScene(
            version=last.version if last and not changed else object(),
            is_complete=is_complete,
            is_behind=is_behind,
            emitted_power=self._emitted_power,
            instances=instances.count_casters(),
            slots=instances.slots[instances.is_traced],
            texels=self._pool.texels,
            revision=self._pool.revision,
            page_revisions=self._pool.page_revisions,
            tree_nodes=self._tree.nodes,
            tree_centre=self._tree.centre - origin,
            tree_half_size=self._tree.half_size,
            emitters=self._emitters,
            flashlights=self._exclusions.flashlights,
        )
        return self._last

    def _has_new_work(self, camera: Floats) -> bool:
        """Return whether there is work to do, though no mesh has changed."""
        return (
            self._choice.is_outdated(self._origin, camera)
            or (self._emitters > 0 and self._has_left_its_emitters(self._origin + camera))
            or self._exclusions.has_new_bearer
            or self._pool.needs_compacting
        )

    def _follow(self, camera: Floats, *, finish: bool) -> bool:
        """Update the instances from the backlog. Return whether any has changed."""
        instances, transforms, origin = self._instances, self._drawables.transforms, self._origin
        due = self._backlog.take(transforms.casts, is_mirrored=self._with_limbs)
        if due or len(self._wanted) != len(transforms.casts):
            self._wanted = self._wanted_now()
        posed = self._poses.update(self._wanted, due, finish=finish)
        if due or posed:
            self._casts = self._poses.traceable(self._wanted)
            # At rest, such a mesh would shade its own moved shape.
            self._casts[self._drawables.moved_by_shaders()] = False
        moved = due.moved if due else np.zeros_like(self._casts) if posed else None
        changed = is_reshaped = False
        is_chosen = self._choice.update(
            self._casts, transforms.boxes, moved, origin, camera, finish=finish
        )
        if is_chosen:
            changed = instances.keep_only(self._choice.slots)
        if due or posed or is_chosen or self._limbs.is_due:
            self._choose_limbs(camera, finish=finish)  # it leaves room for the chosen
        if is_chosen:
            instances.add(self._choice.slots)
        if posed:
            instances.is_waiting |= np.isin(instances.slots, posed)
        if due and (len(self._choice.slots) or instances.is_limb.any()):
            changed |= instances.follow(due, origin)
            is_reshaped = bool(np.count_nonzero(due.reshaped[self._choice.slots]))
        is_replaced = bool(
            due and not due.only_moves and self._exclusions.may_depend_on(due.replaced)
        )
        if instances.any_waiting:
            is_replaced |= bool((instances.is_waiting > instances.is_traced).any())
            changed |= instances.bind(origin, finish=finish)
            # Limbs stay until the posed copy that replaces them is ready, so that nothing blinks.
            if self._choose_limbs(camera, finish=finish) and instances.any_waiting:
                changed |= instances.bind(origin, finish=finish)
        return self._exclusions.update(replaced=is_replaced, reshaped=is_reshaped) or changed

    def _choose_limbs(self, camera: Floats, *, finish: bool) -> bool:
        """Give limbs to the skinned meshes that are not traced whole. Return if any changed."""
        instances, drawables = self._instances, self._drawables
        slots = self._scene.slots_with(Rigged)[: None if self._with_limbs else 0]
        if len(slots):
            slots = slots[self._wanted[slots] & ~drawables.moved_by_shaders()[slots]]
            whole = instances.slots[instances.is_traced & ~instances.is_limb]
            slots = slots[~np.isin(slots, whole, kind="table")]
        room, boxes = layout.MOST_INSTANCES - len(self._choice.slots), drawables.transforms.boxes
        if change := self._limbs.choose(slots, room, boxes, camera, finish=finish):
            instances.change_limbs(*change)
        return change is not None

    def _wanted_now(self) -> Mask:
        casts = self._drawables.transforms.casts
        every = casts | self._drawables.non_casters() if self._every_mesh else casts
        return every if np.count_nonzero(every) <= layout.MOST_INSTANCES else casts

    def _has_left_its_emitters(self, camera: Floats) -> bool:
        return bool(max(map(abs, (camera - self._weighed_from).tolist())) > _NEAR / 10)

    def _weigh_emitters(self, camera: Floats, *, may_keep: bool) -> None:
        """Write the table that picks an emitter by its power, and its distance from the camera.

        A new table makes the probes trace all their rays again, so one that is near enough is kept.
        """
        instances, self._weighed_from = self._instances, camera
        rows = (instances.glow > 0).nonzero()[0]
        if not len(rows):
            self._emitters, self._emitted_power = 0, 0.0
            return
        gaps = distances(instances.boxes.take(rows, axis=1), camera)
        weights = instances.glow[rows] / (1 + (gaps / _NEAR) ** 2)
        table = choices(weights, layout.INSTANCES + layout.INSTANCE_TEXELS * rows)
        moved = np.abs(table["probability"] - instances.records["probability"][rows]).sum() / 2
        if may_keep and moved < _SHARE_TO_MOVE:
            return
        self._emitters, self._emitted_power = len(rows), float(weights.sum())
        instances.records["probability"][rows] = table["probability"]
        instances.mark(rows)
        self._pool.write(layout.EMITTERS, layout.as_texels(table))
