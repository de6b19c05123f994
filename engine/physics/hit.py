"""The result of a ray cast against the colliders."""

from dataclasses import dataclass

from engine.components.vector import Vector


@dataclass(frozen=True)
class Hit:
    """Where a ray met a Collider or a Character, `distance` metres along.

    `body` is that entity, or the one above it, that has a RigidBody or a Character.
    """

    entity: int
    point: Vector
    normal: Vector
    distance: float
    body: int | None
