"""Defines `Hit`, the result of a ray or a sphere that is cast against the colliders."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from engine.components.vector import Vector


class Only(NamedTuple):
    """Says which colliders a ray, a sphere cast or an overlap test can meet."""

    ignored: Collection[int] = ()  # entities, with the colliders of their bodies
    triggers: bool = False
    layers: Collection[str] | None = None  # None for all of them


@dataclass(frozen=True)
class Hit:
    """A Hit says where a ray or a sphere met a `Collider` or a `Character`.

    `App.raycast` and `App.sphere_cast` return one.
    """

    entity: int
    """The entity that has the Collider or the Character."""
    point: Vector
    """Where the ray or the sphere touched it, in the world, in metres."""
    normal: Vector
    """The surface's unit normal at that point, in the world."""
    distance: float
    """How far the ray, or the sphere's centre, went from its origin, in metres."""
    body: int | None
    """That entity or its nearest ancestor that has a `RigidBody` or a Character, or None."""
