"""Solid things, falling things and walking. Only `solver` knows of Rapier."""

import functools
import importlib.util

STEP = 1 / 60  # seconds
ABSENT = (
    "there is no physics, since rapier3d is not installed (it has no wheel for Intel Macs or "
    "Windows on ARM): nothing falls or collides, rays hit nothing, and the camera flies"
)


@functools.cache
def is_available() -> bool:
    return importlib.util.find_spec("rapier3d") is not None
