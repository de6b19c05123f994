"""Tells whether a camera has moved too little to change a result that was found for it."""

import math
from typing import NamedTuple

from pyglm import glm

from engine.maths.camera_view import CameraView
from engine.maths.geometry import Box

_ROUNDING = 1e-5  # the share by which a 32-bit distance may be off


class Sphere(NamedTuple):
    """Holds a sphere in the world."""

    centre: glm.dvec3
    radius: float

    @staticmethod
    def around(box: Box) -> "Sphere":
        """Return the sphere through a box's corners."""
        low, high = glm.dvec3(*box[:3]), glm.dvec3(*box[3:])
        return Sphere((low + high) / 2, glm.distance(low, high) / 2)


def drift(before: CameraView, after: CameraView, sphere: Sphere) -> float:
    """Return the most that a point of a sphere has moved, as the camera sees it."""
    if before.lens != after.lens:
        return math.inf
    centre, radius = sphere
    turn = math.hypot(
        glm.distance(before.heading, after.heading), glm.distance(before.up, after.up)
    )
    shift = glm.distance((centre - before.eye) * before.axes, (centre - after.eye) * after.axes)
    return shift + turn * radius


class Leeway:
    """Holds a camera, and how far what is in a sphere may `drift` from where that sees it."""

    def __init__(self, camera: CameraView, sphere: Sphere | None = None, metres: float = 0) -> None:
        """With no sphere, it allows only the camera itself."""
        self._camera, self._sphere, self._metres = camera, sphere, metres
        if sphere:
            size = glm.length(camera.eye) + glm.length(sphere.centre) + sphere.radius
            self._metres -= _ROUNDING * size

    def allows(self, camera: CameraView) -> bool:
        """Return whether the result holds for this camera too."""
        if camera is self._camera:
            return True
        return self._sphere is not None and drift(self._camera, camera, self._sphere) < self._metres
