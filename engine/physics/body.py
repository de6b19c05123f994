"""Defines the link between an entity and its body in the solver."""

from collections.abc import Iterable

from engine.components import RigidBody
from engine.components.record import row_of, table_of
from engine.physics.colliders import ColliderSet
from engine.physics.pose_table import AFTER, BEFORE, SHOWN, HasPoses, PoseTable, TablePose
from engine.physics.solver import Handle
from engine.world.scene import Scene

PROPERTIES = ("kind", "damping", "gravity_scale", "upright")


class Body(HasPoses):
    """Links an entity to its body in the solver."""

    shown = TablePose(SHOWN)  # as its Transform has it
    before = TablePose(BEFORE)  # before the last step or, if it is kinematic, before this frame
    after = TablePose(AFTER)  # after the last step

    def __init__(self, entity: int, slot: int, handle: Handle, table: PoseTable) -> None:
        self.entity, self.slot, self.handle, self.table = entity, slot, handle, table
        self.shown = self.before = self.after = handle.pose
        self.kind = "fixed"
        self.properties: object = None  # the values of `PROPERTIES` that the solver has
        self.rigid: RigidBody | None = None
        self.colliders: ColliderSet | None = None
        # The mass that its shapes were made for, and whether it was dynamic.
        self.built_for: tuple[float | None, bool] = None, False


def oldest_first(scene: Scene, slots: Iterable[int]) -> list[int]:
    """Sort slots by entity. The solver's results depend on order, and a load changes the slots."""
    return sorted(slots, key=scene.entities.__getitem__)


def store_motion(rigid: RigidBody, velocity: Iterable[float], spin: Iterable[float]) -> None:
    """Set a RigidBody's velocity and spin, without marking them as assigned by the game."""
    columns, row = table_of(RigidBody).columns, row_of(rigid)
    columns["velocity"][row], columns["spin"][row] = tuple(velocity), tuple(spin)
