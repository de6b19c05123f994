"""The physics in mid-play, as a save stores it. Positions and rotations are in the world."""

import msgspec
from pyglm import glm

from engine.physics.shapes import Pose
from engine.saved_state import EntityRef

Triple = tuple[float, float, float]
SavedPose = tuple[float, float, float, float, float, float, float]  # x, y, z, and w, x, y, z
ZERO = 0.0, 0.0, 0.0


class _Saved(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class BodyState(_Saved):
    """A dynamic or kinematic body. Its Transform lies between two steps, and is saved as it is."""

    entity: EntityRef
    steps: tuple[SavedPose, SavedPose] | None = None  # None if both are at its Transform
    velocity: Triple = ZERO
    spin: Triple = ZERO  # radians a second
    asleep: bool = False
    stride: Triple | None = None  # metres a step, of a kinematic body that is on the move


class GroundState(_Saved):
    entity: EntityRef
    normal: Triple
    point: Triple
    load: Triple | None = None  # where the Character's mass is, in a dynamic body's own space


class CharacterState(_Saved):
    entity: EntityRef
    feet: Triple
    steps: tuple[Triple, Triple]  # where its Transform was at the last two
    rise: float  # of its Transform above its feet
    crouched: bool = False
    drift: Triple = ZERO  # the velocity that it kept from the ground
    turns: tuple[float, float] = 0.0, 0.0  # radians: of the last step, and not yet shown
    ground: GroundState | None = None
    touching: list[EntityRef] = []
    crushed_by: list[EntityRef] = []


class PhysicsState(_Saved):
    ahead: float = 0.0  # seconds by which the last step ends after the last frame
    bodies: list[BodyState] = []
    characters: list[CharacterState] = []
    touching: list[tuple[EntityRef, EntityRef]] = []


def to_triple(vector: glm.dvec3) -> Triple:
    return vector.x, vector.y, vector.z


def to_saved_pose(pose: Pose) -> SavedPose:
    turn = pose.rotation
    return *to_triple(pose.position), turn.w, turn.x, turn.y, turn.z


def from_saved_pose(numbers: SavedPose) -> Pose:
    return Pose(glm.dvec3(*numbers[:3]), glm.dquat(*numbers[3:]))
