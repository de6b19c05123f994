"""Defines what the solver keeps about each of its bodies and colliders."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyglm import glm

from engine.physics.shapes import Pose, Shape
from engine.physics.solver.layers import Layers

Key = Any  # Rapier's handle of a body or a collider
EntityPair = tuple[int, int]


class Solid(NamedTuple):
    """A collider to give to a body."""

    entity: int
    shape: Shape
    trigger: bool = False
    friction: float = 0.6
    bounce: float = 0
    layers: Layers = Layers()


@dataclass(eq=False, slots=True)
class Handle:
    """A body in the solver. Its `kind` is "fixed", "kinematic", "character" or "dynamic"."""

    key: Key
    native: Any  # Rapier's live view of the body
    row: int  # in `Motions`
    pose: Pose  # unless it is dynamic, where it was put or is steered to
    kind: str = "fixed"
    colliders: list[Key] = field(default_factory=list)
    mass: float = 0  # without its loads
    has_trigger: bool = False
    is_round: bool = False  # it is one ball, or one collider that is round about an axis
    loads: dict["Handle", tuple[float, glm.dvec3]] = field(default_factory=dict)  # in its own space
    contacts: int = 0  # the solid colliders that it touches
    is_removed: bool = False

    @property
    def is_moving(self) -> bool:
        return self.kind != "fixed" and bool(self.native.is_moving)


class Part(NamedTuple):
    """A collider in the solver."""

    entity: int
    body: Handle
    shape: Any
    pose: Pose  # in its body
    trigger: bool
    layers: Layers
