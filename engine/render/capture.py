"""Reads the last frame's light, depths, normals or entities back as arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.extract.frame import Frame, View
from engine.render.pass_runner import PassRunner
from engine.render.picking import read_surfaces
from engine.render.renderer import Renderer

# For each kind: the shape of a pixel, its type, and its value where nothing is drawn.
KINDS: dict[str, tuple[tuple[int, ...], type, float]] = {
    "color": ((3,), np.float32, 0),
    "depth": ((), np.float32, np.inf),
    "normals": ((3,), np.float32, 0),
    "entities": ((), np.int64, 0),
}


def capture(kind: str, frame: Frame, renderer: Renderer, passes: PassRunner) -> NDArray[Any]:
    """Return one of `KINDS` for each pixel of the window, top row first."""
    (width, height), (shape, dtype, nothing) = frame.size, KINDS[kind]
    pixels: NDArray[Any] = np.full((height, width, *shape), nothing, dtype)
    for view in frame.views:
        if view.target is None:
            left, bottom, across, up = view.viewport
            pixels[::-1][bottom : bottom + up, left : left + across] = (
                passes.light_of(frame, view).read(floats=True)[..., :3]
                if kind == "color"
                else _of_surfaces(kind, frame, view, renderer)
            )
    return pixels


def _of_surfaces(kind: str, frame: Frame, view: View, renderer: Renderer) -> NDArray[Any]:
    whole = 0, 0, *view.viewport[2:]
    texels = read_surfaces(renderer, frame, view, whole, normals=kind == "normals")
    vectors, slots = texels[..., :3], texels[..., 3].astype(np.intp) - 1
    if kind == "normals":
        return vectors
    if kind == "entities":
        return np.append(frame.instances.entities, 0)[slots]
    return np.where(slots < 0, np.inf, (vectors - view.camera.position) @ view.camera.forward)
