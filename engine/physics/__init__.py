"""Simulates colliders, rigid bodies and characters. Only the `solver` package imports Rapier.

systems/physics.py turns a frame's `dt` into steps of `STEP` seconds, and simulation.py takes each.
"""

import functools
import importlib.util

from engine.components import Character, RigidBody
from engine.components.transform import lineage, transform_of
from engine.world.journal import component_of

STEP = 1 / 60  # seconds
ABSENT = (
    "there is no physics, since rapier3d is not installed (it has no wheel for Intel Macs or "
    "Windows on ARM): nothing falls or collides, rays hit nothing, and the camera flies"
)


@functools.cache
def is_available() -> bool:
    """Return whether Rapier is installed, without importing it."""
    return importlib.util.find_spec("rapier3d") is not None


def body_holding(entity: int) -> int | None:
    """Return the entity or its nearest ancestor that has a RigidBody or a Character, or None."""
    if component_of(entity, RigidBody):
        return entity
    line = filter(None, [entity, *(link.parent for link in lineage(transform_of(entity)))])
    return next(
        (it for it in line if component_of(it, RigidBody) or component_of(it, Character)), None
    )
