"""Cuts a doorway through a wall that is a box, by replacing it with the boxes round the opening."""

import math
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Material, MeshRef, RigidBody, Transform
from engine.maths.arrays import Floats, Mask
from engine.sandbox import grouping
from engine.sandbox.editor_state import EditorState
from engine.sandbox.placing import presets
from engine.sandbox.placing.surfaces import UP, Ray, Surfaces
from engine.world.journal import component_of, components_of

_WIDTH, _HEIGHT = 1.1, 2.15  # of the opening, in metres
_MARGIN = 0.25  # of wall that is left at each end, so that a corner does not block the door
_THICKEST, _REACH, _THIN = 1.0, 20_000, 1e-3


class _Wall(NamedTuple):
    """An upright box, seen from one of its broad sides."""

    entity: int
    slot: int
    centre: Floats
    along: Floats  # the level direction of that side
    normal: Floats
    axis: int  # the box's own axis that runs `along`
    size: Floats  # its width, height and thickness


def cut_doorway(state: EditorState, surfaces: Surfaces, ray: Ray) -> bool:
    """Put a door in the wall that a ray meets, and in any that touch its back, as one undo step.

    Returns whether the ray met a wall.
    """
    among, caster = surfaces.others_than(np.zeros(0, np.int64)), state.host.raycaster
    hit = caster.first_hit(ray[0], ray[1] * _REACH, among)
    if not (hit and (front := _wall_in(state, hit.slot, hit.normal))):
        return False
    slack = front.size[0] / 2 - _WIDTH / 2 - _MARGIN
    step = state.steps["move"]
    offset = np.round((hit.point - front.centre) @ front.along / step) * step
    foot = front.centre + front.along * np.clip(offset, -slack, slack)
    foot += front.normal * front.size[2] / 2 - UP * front.size[1] / 2
    # A wall may reach below the floor.
    above = foot + front.normal * 0.01 + UP * (front.size[1] - _HEIGHT)
    floor = surfaces.hit((above, -UP), among)
    foot[1] = max(foot[1], floor.point[1] if floor else -np.inf)
    walls = _walls_behind(state, front, foot + UP * _HEIGHT / 2, among)
    if any(state.locked.family_mask()[wall.slot] for wall in walls):
        raise ValueError("that wall is locked: unlock it to cut a doorway")
    middle = foot - front.normal * sum(wall.size[2] for wall in walls) / 2
    heading = math.degrees(math.atan2(front.normal[0], front.normal[2]))
    parent = components_of(front.entity)[Transform].parent
    with state.edits.history.group("add doorway"):
        for wall in walls:
            _cut(state, wall, foot)
        [door] = surfaces.add("add door", lambda: presets.door_at(middle, heading), None)
        if parent is not None:
            state.edits.reparent(door, parent)
    return True


def _wall_in(state: EditorState, slot: int, normal: Floats) -> _Wall | None:
    """Return the wall in a slot, if it holds one that has room for a door on this side."""
    scene = state.scene
    entity, matrix = int(scene.entities[slot]), scene.matrices[slot].copy()
    reference, lengths = component_of(entity, MeshRef), np.linalg.norm(matrix[:, :3], axis=0)
    is_plain = not (scene.rows(RigidBody)[slot] or (scene.parent_slots() == slot).any())
    if not (reference and reference.mesh == "cube" and is_plain and lengths.all()):
        return None
    axes = matrix[:, :3].T / lengths[:, None]
    axis = 0 if abs(axes[2] @ normal) > 0.5 else 2
    size = lengths[[axis, 1, 2 - axis]]
    is_upright = axes[1, 1] > 0.9999 and abs(normal[1]) < 0.01
    fits = size[0] >= _WIDTH + 2 * _MARGIN and size[1] > _HEIGHT and size[2] <= _THICKEST
    if not (is_upright and fits) or grouping.under_models(scene)[slot]:
        return None
    return _Wall(entity, slot, matrix[:, 3], axes[axis], normal, axis, size)


def _walls_behind(state: EditorState, front: _Wall, point: Floats, among: Mask) -> list[_Wall]:
    """Return a wall, and those that stand back to back with it behind a point of its face."""
    walls, among = [front], among.copy()
    while True:
        among[walls[-1].slot] = False
        depth = sum(wall.size[2] for wall in walls) + 0.05
        hit = state.host.raycaster.first_hit(point, -front.normal * depth, among)
        if not (hit and (wall := _wall_in(state, hit.slot, hit.normal))):
            return walls
        walls.append(wall)


def _cut(state: EditorState, wall: _Wall, foot: Floats) -> None:
    """Shrink a wall and copies of it to the pieces round an opening that stands on `foot`."""
    # In fractions of the wall, from its middle.
    across, sill = np.array([wall.along, UP]) @ (foot - wall.centre) / wall.size[:2]
    left, right = np.clip(across + np.array([-0.5, 0.5]) * _WIDTH / wall.size[0], -0.5, 0.5)
    sill, head = np.clip([sill, sill + _HEIGHT / wall.size[1]], -0.5, 0.5)
    spans = [
        ((-0.5, -0.5), (left, 0.5)),
        ((right, -0.5), (0.5, 0.5)),
        ((left, head), (right, 0.5)),
        ((left, -0.5), (right, sill)),
    ]
    pieces = [it for it in np.array(spans) if ((it[1] - it[0]) * wall.size[:2] > _THIN).all()]
    edits, whole = state.edits, components_of(wall.entity)[Transform]
    position, rotation, scale = np.array(whole.position), whole.rotation, np.array(whole.scale)
    copies = [edits.duplicate_all([wall.entity], Material)[wall.entity] for _ in pieces[1:]]
    for entity, (low, high) in zip([wall.entity, *copies], pieces, strict=True):
        shift, share = np.zeros(3), np.ones(3)
        shift[[wall.axis, 1]], share[[wall.axis, 1]] = (low + high) / 2, high - low
        moved = position + np.array(rotation * glm.vec3(*shift * scale))
        transform = components_of(entity)[Transform]
        edits.assign(transform, "position", (moved.round(5) + 0.0).tolist())
        edits.assign(transform, "scale", (scale * share).round(5).tolist())
