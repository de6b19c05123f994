"""Finds what is drawn at one pixel, by drawing that pixel again."""

from typing import NamedTuple

from engine.extract.frame import Frame
from engine.gpu.device import State
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA32F
from engine.maths.arrays import Floats
from engine.render.renderer import Renderer


class Picked(NamedTuple):
    """Holds the slot of the entity at a pixel, and the point and normal of its surface there."""

    slot: int
    point: Floats  # in the world
    normal: Floats


def pick(renderer: Renderer, frame: Frame, size: tuple[int, int], x: int, y: int) -> Picked | None:
    """Return what pixel (x, y), from the bottom left of a picture of `size`, shows, or None.

    It uses the same rasteriser as the picture, so it finds the same edges.
    """
    target, found = Target(renderer.device, (1, 1), RGBA32F, depth=True), []
    inputs = renderer.main_inputs(frame)
    features = inputs.features & {"ORTHOGRAPHIC"}
    try:
        for wants_normal in (0, 1):
            state = inputs.for_meshes("pick.frag", features, {"wants_normal": wants_normal})
            target.begin(State(depth_test=True), (-x, -y, *size))
            target.clear((0, 0, 0, 0))
            for meshes in (frame.main.opaque, frame.main.transparent):
                renderer.meshes.draw(meshes, state)
            found.append(target.read(floats=True)[0, 0].astype(float))
    finally:
        target.delete()
    position, normal = found
    return (
        Picked(int(position[3]) - 1, frame.origin + position[:3], normal[:3])
        if position[3]
        else None
    )
