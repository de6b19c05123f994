"""Finds the surface along a ray, and rests entities on it."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.components import (
    Camera,
    Character,
    Collider,
    Label,
    LightComponent,
    Sound,
    Sprite,
    Transform,
)
from engine.components.record import table_of
from engine.core.counting import counted
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask
from engine.sandbox.editor_state import EditorState
from engine.sandbox.placing.poses import Poses
from engine.sandbox.selection import family_mask, find_rows, find_slots, movable
from engine.world.journal import component_of

Ray = tuple[Floats, Floats]  # the origin and the unit direction

UP = np.array([0.0, 1, 0])
_REACH = 20_000.0  # of a ray, in metres
_STEEPEST_FLOOR = 0.7  # the least height of a floor's normal
_LAMP_CLEARANCE, _EYE_TO_TOP, _DECAL_GAP = 0.4, 0.1, 0.002  # metres
_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


class Surface(NamedTuple):
    """A point of a mesh or of the ground plane, and the normal there."""

    point: Floats
    normal: Floats
    is_mesh: bool = True


class Surfaces:
    """Rests things on the meshes that are shown, or else on the ground plane at y = 0."""

    def __init__(self, state: EditorState) -> None:
        self._state, self._raycaster = state, state.host.raycaster

    def add(
        self,
        label: str,
        make: Callable[[], list[int]],
        ray: Ray | None,
        *,
        stands: bool = False,
        lift: float = 0,
    ) -> list[int]:
        """Make entities, rest them on what a ray meets, and select them, as one undo step.

        `Projection.ray` gives the ray through a point of the window. With None they stay where they
        are made. What `stands` goes on down to the floor, if the ray meets a wall or a ceiling.
        On a floor, they are raised by `lift` metres.
        """

        def make_and_rest() -> list[int]:
            made = make()
            tops = movable(self._state.scene, np.array(sorted(made), np.int64))
            if ray and len(tops):
                self._shift_unrecorded(tops, self.shift_onto(tops, ray, stands=stands, lift=lift))
            return made

        with self._state.edits.history.group(label):
            tops = self._state.edits.create_all(label, make_and_rest)
        self._state.selection.set(tops)
        return tops

    def shift_onto(
        self, entities: Ints, ray: Ray, *, stands: bool = False, lift: float = 0
    ) -> Floats:
        """Return the move that rests entities on the surface that a ray meets."""
        others, points = self.others_than(entities), self.hull_of(entities)
        surface, centre = self.looked_at(ray, others), _centre_of(points)
        origin = self._state.scene.matrices[find_slots(self._state.scene, entities[:1])[0], :, 3]
        step = self._state.steps["move"] if self._state.snaps else 0.01
        shift = resting_shift(points, centre, surface, origin, step)
        is_floor = surface.normal[1] >= _STEEPEST_FLOOR
        if stands and not is_floor:
            shift += UP * self._fall(points + shift, others)
        return np.asarray(shift + UP * lift * (is_floor or stands))

    def drop_to_floor(self, entities: Ints) -> None:
        """Lower each entity until it rests on what is under it, as one undo step."""
        scene, table, count = self._state.scene, table_of(Transform), len(entities)
        poses, rows = Poses(self._state, entities), find_rows(scene, entities, Transform)
        before, shifts = table.columns["position"][rows], np.zeros((count, 3))
        others = self.others_than(entities)
        with self._state.progress.cancellable():
            hulls = [self.hull_of(entities[index : index + 1]) for index in counted(range(count))]
            try:
                for index in counted(
                    np.argsort([hull[:, 1].min() for hull in hulls])
                ):  # to pile up
                    self._raycaster.catch_up()
                    shifts[index, 1] = self._fall(hulls[index], others)
                    table.write("position", rows[index], poses.positions_after(shifts)[index])
                    others |= family_mask(scene, entities[index : index + 1])
            finally:
                table.write("position", rows, before)
        if np.abs(shifts).max() > 1e-9:
            with self._state.edits.history.group("drop to the floor"):
                poses.move(shifts)

    def others_than(self, entities: Ints) -> Mask:
        """Return the slots that are shown, less those of the entities and all under them."""
        self._raycaster.catch_up()
        scene = self._state.scene
        unseen = scene.hidden() | self._state.hidden.family_mask()
        for kind in (Sprite, Label):  # which turn to face each camera
            unseen[scene.slots_with(kind)] = True
        return np.asarray(~(unseen | family_mask(scene, entities)))

    def hit(self, ray: Ray, among: Mask) -> Surface | None:
        """Return the first mesh's surface along a ray, if there is one."""
        found = self._raycaster.first_hit(ray[0], ray[1] * _REACH, among)
        return Surface(found.point, found.normal) if found else None

    def slot_along(self, ray: Ray, among: Mask) -> int | None:
        """Return the slot of the first mesh along a ray, if there is one."""
        found = self._raycaster.first_hit(ray[0], ray[1] * _REACH, among)
        return found.slot if found else None

    def looked_at(self, ray: Ray, among: Mask) -> Surface:
        """Return the surface along a ray. Towards the horizon or the sky, it is a floor ahead."""
        start, direction = ray
        if surface := self.hit(ray, among) or on_ground(ray, 0):
            return surface
        below = self.hit((start, -UP), among)
        height = start[1] - (below.point[1] if below else 0)
        ahead = start + direction * np.clip(2.4 * abs(height), 4, 50) * (1, 0, 1)
        level = start[1] - height if abs(height) < 50 else start[1]
        ground = Surface(np.array([ahead[0], level, ahead[2]]), UP, is_mesh=False)
        return self.hit((ahead, -UP), among) or ground

    def hull_of(self, entities: Ints) -> Floats:
        """Return world points that span some entities, with the room that a meshless one needs."""
        self._raycaster.catch_up()
        slots = np.flatnonzero(family_mask(self._state.scene, entities))
        points = self._raycaster.hull_points(slots)
        return points if len(points) else np.vstack([self._room_of(it) for it in slots[:64]])

    def _room_of(self, slot: int) -> Floats:
        scene = self._state.scene
        entity, matrix = int(scene.entities[slot]), scene.matrices[slot]
        origin = matrix[:, 3]
        if character := component_of(entity, Character):
            feet = character.height - _EYE_TO_TOP if scene.rows(Camera)[slot] else 0
            size = 2 * character.radius, character.height, 2 * character.radius
            return np.asarray(origin + (_CUBE + UP / 2) * size - UP * feet)
        if (collider := component_of(entity, Collider)) and collider.size:
            return geometry.transform_points(matrix, _CUBE * collider.size + collider.offset)
        is_aloft = any(
            scene.rows(kind)[slot] for kind in (LightComponent, Sound, Camera, Sprite, Label)
        )
        return np.asarray(origin + _CUBE * 2 * _LAMP_CLEARANCE * is_aloft)

    def _fall(self, points: Floats, among: Mask) -> float:
        """Return the change of height that rests a hull on what is under it."""
        low, high, centre = points.min(axis=0), points.max(axis=0), _centre_of(points)
        under = self.hit((centre + UP * _DECAL_GAP, -UP), among)
        under = under or Surface(centre * (1, 0, 1), UP, is_mesh=False)
        fall = (_gap_for(points, under) - (points - under.point) @ under.normal).max()
        fall /= max(under.normal[1], 0.1)
        for corner in centre + 0.98 * (high - low) * _CUBE[_CUBE[:, 1] < 0] * (1, 0, 1):
            corner[1] = low[1] + 0.01  # a ledge under one corner holds it too
            if (ledge := self.hit((corner, -UP), among)) and ledge.normal[1] > 0.999:
                fall = max(fall, ledge.point[1] - low[1])
        return float(fall)

    def _shift_unrecorded(self, entities: Ints, shift: Floats) -> None:
        rows = find_rows(self._state.scene, entities, Transform)
        positions = Poses(self._state, entities).positions_after(shift)
        table_of(Transform).write("position", rows, positions.round(6) + 0.0)


def resting_shift(
    points: Floats, anchor: Floats, surface: Surface, origin: Floats, step: float
) -> Floats:
    """Return the move that takes `anchor` to a surface, and then the hull just clear of it.

    With a `step`, `origin` ends on a multiple of it, along the axes that run along the surface.
    """
    normal, shift = surface.normal, surface.point - anchor
    depth = _gap_for(points, surface) - ((points - surface.point) @ normal).min()
    shift = shift + normal * (depth - shift @ normal)
    if step:
        shift = np.round((origin + shift) / step) * step - origin
        across = np.abs(normal).argmax()
        shift[across] += (depth - shift @ normal) / normal[across]
    return np.asarray(shift)


def on_ground(ray: Ray, height: float) -> Surface | None:
    """Return where a ray meets a level plane, unless it misses it or only grazes it."""
    start, direction = ray
    if abs(direction[1]) < 0.05 or (distance := (height - start[1]) / direction[1]) <= 0:
        return None
    return Surface(start + distance * direction, UP, is_mesh=False)


def _gap_for(points: Floats, surface: Surface) -> float:
    """Return the gap that keeps a flat thing from z-fighting with the mesh that it lies on."""
    is_flat = np.ptp(points @ surface.normal) < _DECAL_GAP < np.ptp(points, axis=0).max()
    return _DECAL_GAP if is_flat and surface.is_mesh else 0


def _centre_of(points: Floats) -> Floats:
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)
