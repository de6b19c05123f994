"""Defines `Hit`, the result of a ray cast against the colliders."""

from dataclasses import dataclass

from engine.components.vector import Vector


@dataclass(frozen=True)
class Hit:
    """A Hit says where a ray met a `Collider` or a `Character`. `App.raycast` returns one."""

    entity: int
    """The entity that has the Collider or the Character."""
    point: Vector
    """Where the ray met it, in the world, in metres."""
    normal: Vector
    """The surface's unit normal at that point, in the world."""
    distance: float
    """How far that point is from the ray's origin, in metres."""
    body: int | None
    """That entity or its nearest ancestor that has a `RigidBody` or a Character, or None."""
