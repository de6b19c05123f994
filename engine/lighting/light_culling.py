"""Finds the lights that reach into one camera's view."""

import numpy as np

from engine.components.light import DIRECTIONAL
from engine.lighting.lights import LitVolumes
from engine.maths.arrays import Mask, Records
from engine.maths.camera_view import CameraView
from engine.maths.leeway import Leeway


class LightCuller:
    """Tests the lights again only if they changed, or the camera has moved enough to matter."""

    def __init__(self) -> None:
        self._lights: Records | None = None
        self._is_shining = self._on_screen = np.zeros(0, bool)
        self._volumes: LitVolumes | None = None  # if any light is local
        self._leeway: Leeway | None = None

    def on_screen(self, lights: Records, camera: CameraView) -> Mask:
        """Return which lights may reach into the view. The array must not be edited."""
        if is_new := lights is not self._lights:
            self._lights, self._is_shining = lights, lights["reach"] > 0
            has_local = np.count_nonzero(lights["kind"] != DIRECTIONAL)
            self._volumes = LitVolumes(lights) if has_local else None
        if not self._volumes:
            return self._is_shining
        if is_new or not (self._leeway and self._leeway.allows(camera)):
            depths = self._volumes.depths_within(camera.planes)  # a sun's reach has no end
            self._on_screen = self._is_shining & (depths >= 0)
            if is_new:  # lights that change in every frame would never use more
                self._leeway = Leeway(camera)
            else:
                slack = float(np.minimum.reduce(np.abs(depths)))
                self._leeway = Leeway(camera, self._volumes.bounds, slack)
        return self._on_screen
