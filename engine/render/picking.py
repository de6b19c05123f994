"""Finds which surface is drawn at a pixel, by drawing that pixel again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.extract.frame import Batch, DrawList, Frame, Rect, View
from engine.gpu.state import State
from engine.gpu.targets import Target
from engine.gpu.textures import RGBA32F
from engine.maths.arrays import Floats
from engine.render.depth_ranges import DepthRange, depth_ranges
from engine.render.meshes import MeshPassState
from engine.render.renderer import Renderer, ShaderInputs


class Picked(NamedTuple):
    """Holds the slot of the entity at a pixel, and the point and normal of its surface there."""

    slot: int
    point: Floats  # in the world
    normal: Floats


def pick(
    renderer: Renderer, frame: Frame, x: int, y: int, views: Sequence[View] = ()
) -> Picked | None:
    """Return what pixel (x, y), from the bottom left, shows in `views` or the frame's, or None."""
    for view in (views or frame.views)[::-1]:
        left, bottom, width, height = view.viewport
        if view.target is None and 0 <= x - left < width and 0 <= y - bottom < height:
            pixel = x - left, y - bottom, 1, 1
            position, normal = (
                read_surfaces(renderer, frame, view, pixel, normals=normals)[0, 0].astype(float)
                for normals in (False, True)
            )
            slot = int(position[3]) - 1
            return None if slot < 0 else Picked(slot, frame.origin + position[:3], normal[:3])
    return None


def read_surfaces(
    renderer: Renderer, frame: Frame, view: View, area: Rect, *, normals: bool
) -> Floats:
    """Return the nearest surface at the middle of each pixel in an `area` of a view's viewport.

    The shape is (height, width, 4), bottom row first. A pixel has a position, or with `normals` a
    normal, and then its slot plus 1. It is all zeros where nothing is drawn. The rasteriser is the
    same as for the picture, so it finds the same edges.
    """
    (left, bottom, width, height), size = area, view.viewport[2:]
    renderer.load(frame)
    inputs = renderer.load_view(frame, replace(view, size=size))
    target = Target(renderer.device, (width, height), RGBA32F, depth=True)
    try:
        target.begin(State(depth_test=True), (-left, -bottom, *size))
        target.clear((0, 0, 0, 0))
        for depths in depth_ranges(frame, view):
            state = _state(inputs, depths, normals=normals)
            with renderer.shaders.compiler.skipping_nothing():
                for meshes in (depths.opaque, depths.transparent):
                    renderer.meshes.draw(meshes, state)
            target.clear()  # only the depths: the next range is in front of this one
        return target.read(floats=True)
    finally:
        target.delete()


def precompile_picking(renderer: Renderer, frame: Frame) -> None:
    """Ask for the programs that pick the scene's meshes, so that the first click need not wait."""
    inputs = renderer.main_inputs(frame)
    state = _state(inputs, depth_ranges(frame, frame.main)[0], normals=False)
    in_use = frame.instances.batch_keys
    if not (keys := renderer.meshes.prepare(in_use, state, "picking", only_transparent=False)):
        return
    target = Target(renderer.device, (1, 1), RGBA32F, depth=True)
    try:
        target.begin(State(depth_test=True))
        with renderer.device.warming_up():
            for key in keys:
                one = DrawList(np.zeros(1, np.uint32), [Batch(key, False, 0, 1)])
                renderer.meshes.draw(one, state)
    finally:
        target.delete()


def _state(inputs: ShaderInputs, depths: DepthRange, *, normals: bool) -> MeshPassState:
    uniforms = depths.uniforms | {"wants_normal": int(normals)}
    return inputs.for_meshes("pick.frag", inputs.features & {"ORTHOGRAPHIC", "HDR"}, uniforms)
