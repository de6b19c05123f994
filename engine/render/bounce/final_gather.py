"""Turns the probes into the light on each surface of a view, and corrects it with rays."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from engine.extract.frame import View
from engine.lighting.convergence import Work
from engine.lighting.probe_grid import VOLUME_SIDE, VOLUME_SLICES
from engine.maths.arrays import Floats
from engine.maths.camera_view import CameraView
from engine.render.pass_context import PassContext
from engine.render.slots import INDIRECT_LIGHT, PREPASS_DEPTH, Size, TextureSlot, size_in

_FILTER_STEPS = 1, 2, 4, 8, 16
_ROWS_FOR_WIDEST_STEP = 120
_MOST_ROWS = 300
_TEXELS_PER_STEP, _LONGEST_INTERVAL = 8000, 3  # on average, while a view settles
_PATH_NUMBERS = 1 << 31
_VOLUME_RANGE = 1024  # its last slice is at most this many times as far as its first


def _depth_stride(view: View) -> int:
    """Return how many texels of the depth prepass there are to one of the gather, along a side."""
    return _stride_and_size(*size_in(view, PREPASS_DEPTH))[0]


def _size(view: View) -> Size:
    return _stride_and_size(*size_in(view, PREPASS_DEPTH))[1]


@functools.lru_cache(maxsize=16)
def _stride_and_size(width: int, height: int) -> tuple[int, Size]:
    stride = max(math.ceil(height / _MOST_ROWS), 2)
    return stride, (math.ceil(width / stride), math.ceil(height / stride))


def result_size(view: View) -> Size:
    """Return the size of `INDIRECT_LIGHT`: the view's surfaces, and above them the volume."""
    width, height = _size(view)
    return max(width, VOLUME_SIDE * VOLUME_SLICES), height + VOLUME_SIDE


def _pair(first: str, second: str, form: str, *, persistent: bool) -> tuple[TextureSlot, ...]:
    return tuple(
        TextureSlot(name, form, size=_size, persistent=persistent, filter="nearest")
        for name in (first, second)
    )


# These two take turns to be this frame's and the last one's.
PROBE_LIGHTS = _pair("even_probe_light", "odd_probe_light", "rgba32ui", persistent=True)
HISTORY = _pair("traced_history", "predicted_history", "rgba32f", persistent=True)
FILTERED = _pair("filtered_traced", "filtered_predicted", "rgba32f", persistent=False)
SLOTS = (*PROBE_LIGHTS, *HISTORY, *FILTERED, INDIRECT_LIGHT)


def layout_uniforms(view: View) -> dict[str, Any]:
    """Return the uniforms that say which point of the view each texel stands for."""
    far = max(min(view.farthest, view.camera.far), 2 * view.camera.near)
    near = max(view.camera.near, far / _VOLUME_RANGE)
    return {
        "prepass_size": size_in(view, PREPASS_DEPTH),
        "depth_stride": _depth_stride(view),
        "volume_depths": (near, math.log2(far / near)),
        "first_volume_row": _size(view)[1],
    }


def settling_interval(view: View) -> int:
    """Return on every how many steps a view that settles must gather.

    A large picture has more neighbours for the filter to average, so it needs fewer paths for each.
    """
    return min(math.ceil(math.prod(_size(view)) / _TEXELS_PER_STEP), _LONGEST_INTERVAL)


class FinalGather:
    """Keeps one view's history of paths from its surfaces."""

    def __init__(self) -> None:
        self.is_out_of_date = True  # the probes or the surfaces have changed since the last path
        self._light, self._other_light = PROBE_LIGHTS
        self._last: tuple[CameraView, Floats] | None = None  # the last camera, and its origin
        self._size, self._paths = (0, 0), 0

    def forget(self) -> None:
        """Make the next path start the history again."""
        self._size = 0, 0

    def trace(self, view: View, gpu: PassContext, work: Work, uniforms: dict[str, Any]) -> None:
        """Add a path from each surface in view to the history."""
        last_light, origin = self._light, gpu.frame.origin
        if self.is_out_of_date:
            self._light, self._other_light = self._other_light, self._light
            gpu.draw_fullscreen("probe_light.frag", self._light, **uniforms)
        last, last_origin = self._last or (view.camera, origin)
        if last_origin is not origin:
            last = replace(last, position=last.position + last_origin - origin)
        gpu.draw_fullscreen(
            "gather.frag",
            (*HISTORY, *FILTERED),
            probe_light=self._light,
            last_probe_light=last_light,
            last_traced=HISTORY[0],
            last_predicted=HISTORY[1],
            last_clip_from_world=last.clip_from_world,
            last_depth_plane=last.depth_planes(np.zeros(1))[0],
            path_number=self._paths % _PATH_NUMBERS,
            path_length=work.path_length,
            longest_history=work.longest_history if self._size == view.size else 1,
            history_growth=work.history_growth,
            **uniforms,
        )
        self._last, self._size = (view.camera, origin), view.size
        self._paths, self.is_out_of_date = self._paths + 1, False

    def resolve(self, view: View, gpu: PassContext, uniforms: dict[str, Any]) -> None:
        """Filter what the last `trace` left, and write `INDIRECT_LIGHT`."""
        uniforms = uniforms | {"probe_light": self._light}
        (width, height), volume_width = _size(view), VOLUME_SIDE * VOLUME_SLICES
        *steps, last_step = _FILTER_STEPS[: 4 + (height >= _ROWS_FOR_WIDEST_STEP)]
        for step in steps:
            gpu.draw_fullscreen("gather_filter.frag", FILTERED, filter_step=step, **uniforms)
        gpu.resize(INDIRECT_LIGHT, result_size(view))
        area = 0, 0, width, height
        gpu.draw_fullscreen(
            "indirect_light.frag", INDIRECT_LIGHT, area=area, filter_step=last_step, **uniforms
        )
        if view.transparent.batches or view.effects.lit_particles:
            area = 0, height, volume_width, VOLUME_SIDE
            gpu.draw_fullscreen("probe_volume.frag", INDIRECT_LIGHT, area=area, **uniforms)
