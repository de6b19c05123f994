"""Defines the physics state that a save stores. Positions and rotations are in world space."""

import math
from typing import Annotated, Literal

import msgspec
from pyglm import glm

from engine.core.saved_state import EntityRef
from engine.physics import STEP
from engine.physics.shapes import Pose

Number = Annotated[float, msgspec.Meta(ge=-1e18, le=1e18)]  # its square fits in 32 bits
Triple = tuple[Number, Number, Number]
SavedPose = tuple[Number, Number, Number, Number, Number, Number, Number]  # x, y, z, and w, x, y, z
TouchEvent = Literal["touch", "separate"]
ZERO = 0.0, 0.0, 0.0


class _Saved(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class BodyState(_Saved):
    """A dynamic or kinematic body. Its Transform lies between two steps, and is saved as it is."""

    entity: EntityRef
    steps: tuple[SavedPose, SavedPose] | None = None  # None if both are at its Transform
    velocity: Triple | None = None  # None if it is its RigidBody's, like the next
    spin: Triple | None = None  # radians a second
    asleep: bool = False
    stride: Triple | None = None  # metres a step, of a kinematic body that is on the move

    def __post_init__(self) -> None:
        if any(abs(math.hypot(*pose[3:]) - 1) > 0.01 for pose in self.steps or ()):
            raise ValueError("a body's rotation must have a length of 1")


class GroundState(_Saved):
    """What a Character stands on."""

    entity: EntityRef
    normal: Triple
    point: Triple
    load: Triple | None = None  # where the Character's mass is, in a dynamic body's own space

    def __post_init__(self) -> None:
        if self.normal[1] < 0.01:
            raise ValueError("the ground's normal must point up")


class CharacterState(_Saved):
    """The state of one `CharacterController`."""

    entity: EntityRef
    feet: Triple
    steps: tuple[Triple, Triple]  # where its Transform was at the last two steps
    rise: Number  # of its Transform above its feet
    crouched: bool = False
    drift: Triple = ZERO  # the velocity that it kept from the ground
    turns: tuple[Number, Number] = 0.0, 0.0  # radians: of the last step, and not yet shown
    ground: GroundState | None = None
    touching: list[EntityRef] = []
    crushed_by: list[EntityRef] = []


class JointState(_Saved):
    """How a joint's ends stood when it was made. Its limits are measured from that."""

    entity: EntityRef
    made_from: str  # its Joint's kind, anchors and axis. If those are edited, it is made again
    frames: tuple[SavedPose, SavedPose]  # in the space of its entity, and of the other end
    length: Annotated[float, msgspec.Meta(ge=0, le=1e18)] = 0.0
    were_apart: bool = False

    def __post_init__(self) -> None:
        if any(abs(math.hypot(*pose[3:]) - 1) > 0.01 for pose in self.frames):
            raise ValueError("a joint's rotation must have a length of 1")


class PackedSnapshot(_Saved):
    """The whole simulation, with the solver's contacts. The rest of the state can do without it."""

    entities: list[EntityRef] = []
    checksum: str = ""
    data: str = ""


class UnfinishedFrame(_Saved):
    """What was left of a frame that was saved in `fixed_update`, or in a touch's handler."""

    dt: Annotated[float, msgspec.Meta(ge=0, le=3600)]
    steps: Annotated[int, msgspec.Meta(ge=0)] = 0  # the first has had its `fixed_update`
    events: list[tuple[TouchEvent, EntityRef, EntityRef]] = []
    impacts: list[tuple[EntityRef, EntityRef, Number, Triple]] = []
    breaks: list[tuple[EntityRef, EntityRef | None]] = []

    def __post_init__(self) -> None:
        if self.steps > (self.dt > 0) * (self.dt / STEP + 2):
            raise ValueError("a frame has more steps left than fit in its dt")


class PhysicsState(_Saved):
    """The physics system's part of a save."""

    # The seconds by which the last step ends after the last frame.
    ahead: Annotated[float, msgspec.Meta(ge=-STEP, le=2 * STEP)] = 0.0
    bodies: list[BodyState] = []
    characters: list[CharacterState] = []
    joints: list[JointState] = []
    touching: list[tuple[EntityRef, EntityRef]] = []
    solver: PackedSnapshot | None = None
    unfinished: UnfinishedFrame | None = None


def lies_between(point: glm.dvec3, start: Triple, end: Triple) -> bool:
    """Return whether a point is on the line between two saved steps, and so was not edited."""
    detour = math.dist(start, point) + math.dist(point, end) - math.dist(start, end)
    return detour < 1e-4


def to_triple(vector: glm.dvec3) -> Triple:
    return vector.x, vector.y, vector.z


def to_saved_pose(pose: Pose) -> SavedPose:
    turn = pose.rotation
    return *to_triple(pose.position), turn.w, turn.x, turn.y, turn.z


def from_saved_pose(numbers: SavedPose) -> Pose:
    return Pose(glm.dvec3(*numbers[:3]), glm.dquat(*numbers[3:]))
