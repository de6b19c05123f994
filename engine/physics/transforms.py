"""Reads and writes Transforms in world space, whatever their parents."""

from collections.abc import Iterable

from pyglm import glm

from engine.components import Transform
from engine.components.record import row_of, table_of
from engine.components.transform import inherited, lineage, position_towards, transform_of
from engine.physics.shapes import UPRIGHT, Pose


def world_rotation(
    transform: Transform | None, known: dict[Transform, glm.dquat] | None = None
) -> glm.dquat:
    """Return the rotation alone. A body's shapes take up any scale, mirroring and shear.

    Calls may share `known` for as long as no Transform changes.
    """
    return inherited(transform, UPRIGHT, _turned_by, {} if known is None else known)


def _turned_by(above: glm.dquat, link: Transform) -> glm.dquat:
    return above * glm.dquat(*table_of(Transform).columns["rotation"][row_of(link)].tolist())


def set_world_rotation(transform: Transform, rotation: glm.dquat) -> None:
    """Set a Transform's own rotation so that it has this one in world space."""
    above = world_rotation(transform_of(transform.parent or 0))
    transform.rotation = tuple(glm.conjugate(above) * rotation)


def set_world_poses(poses: Iterable[tuple[int, Pose]]) -> None:
    """Give entities their poses, parents first."""
    placed = [(transform, pose) for entity, pose in poses if (transform := transform_of(entity))]
    for transform, pose in sorted(placed, key=lambda pair: len(lineage(pair[0]))):
        set_world_rotation(transform, pose.rotation)
        transform.position = position_towards(transform, pose.position)


def agreement(one: Pose, other: Pose) -> tuple[bool, bool]:
    """Return whether the positions, and whether the rotations, differ only by rounding."""
    turn = glm.conjugate(glm.normalize(one.rotation)) * glm.normalize(other.rotation)
    return (
        glm.distance(one.position, other.position) < 1e-7,
        abs(turn.x) + abs(turn.y) + abs(turn.z) < 1e-7,
    )
