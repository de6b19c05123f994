"""World matrices for what moved."""

import esper

from engine.world.scene import Scene


class TransformSystem(esper.Processor):
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def process(self, dt: float) -> None:
        self._scene.ensure_camera()
        self._scene.propagate_transforms()
