"""Updates the world matrices of the entities that moved."""

import esper

from engine.world import active_cameras
from engine.world.scene import Scene


class TransformSystem(esper.Processor):
    """Makes sure that the world has a camera, and propagates Transforms down the hierarchy."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def process(self, dt: float) -> None:
        active_cameras.ensure_camera(self._scene)
        self._scene.propagate_transforms()
