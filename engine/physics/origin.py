"""Moves the floating origin: the point in the world that the solver's 32-bit positions are from."""

from collections.abc import Mapping

import numpy as np
from pyglm import glm

from engine.physics.bodies import Bodies
from engine.physics.body import Body
from engine.physics.solver import Solver
from engine.world import active_cameras
from engine.world.scene import Scene

_RANGE = 512  # metres from the origin within which positions are good to 0.03 mm
_GRID = 256  # metres. A power of two, so that moving the origin rounds as little as it can
_RECHECK = 64  # metres that the camera moves between two searches


class FloatingOrigin:
    """Keeps the solver's origin near the bodies that are closest to the camera."""

    def __init__(self, scene: Scene, solver: Solver, bodies: Bodies) -> None:
        self._scene, self._solver, self._bodies = scene, solver, bodies
        self._anchor: Body | None = None  # the body that the origin stays for
        self._camera_position = glm.dvec3()  # at the last search

    def snapshot(self) -> tuple[int | None, glm.dvec3]:
        """Return the row of the body that the origin stays for, and where the camera last was."""
        handle = self._anchor.handle if self._anchor else None
        return handle.row if handle and not handle.is_removed else None, self._camera_position

    def restore(self, saved: tuple[int | None, glm.dvec3], bodies: Mapping[int, Body]) -> None:
        row, self._camera_position = saved
        self._anchor = None if row is None else bodies[row]

    def update(self) -> None:
        """Move the origin if no body near the camera is within range of it."""
        scene, origin, anchor = self._scene, self._solver.queries.origin, self._anchor
        camera = active_cameras.camera_slot(scene)
        camera_position = origin
        if camera is not None:
            camera_position = glm.dvec3(*scene.matrices[camera, :, 3].tolist())
        is_anchored = (
            anchor is not None
            and not anchor.handle.is_removed
            and max(abs(anchor.shown.position - origin)) <= _RANGE
        )
        has_travelled = glm.distance(camera_position, self._camera_position) >= _RECHECK
        if not self._bodies.by_slot or (is_anchored and not has_travelled):
            return
        slots = np.fromiter(self._bodies.by_slot, np.intp)
        places = scene.matrices[slots, :, 3]
        distances = np.linalg.norm(places - tuple(camera_position), axis=1)
        is_in_range = np.abs(places - tuple(origin)).max(axis=1) <= _RANGE
        # A move wakes every body, so one that is nearly as close is reason enough to stay.
        keeps = is_in_range & (distances <= 2 * distances.min() + _RECHECK)
        chosen = np.where(keeps, distances, np.inf).argmin() if keeps.any() else distances.argmin()
        self._anchor = self._bodies.by_slot[int(slots[chosen])]
        self._camera_position = camera_position
        if not keeps.any():
            self._solver.move_origin(
                glm.dvec3(*(np.round(places[chosen] / _GRID) * _GRID).tolist())
            )
