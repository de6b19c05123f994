"""Turns the probes into the light on each surface of a view, and corrects it with rays."""

import functools
import math
from typing import Any

from pyglm import glm

from engine.extract.frame import Frame, Rect, View
from engine.lighting.convergence import Gather
from engine.lighting.probe_grid import VOLUME_SIDE, VOLUME_SLICES
from engine.maths.camera_view import CameraView
from engine.render.bounce.probes import LIGHTS
from engine.render.own_draws import draw_bundled
from engine.render.pass_context import PassContext
from engine.render.slots import INDIRECT_LIGHT, PREPASS_DEPTH, Size, TextureSlot, scaled, size_in

_FILTER_STEPS = 1, 2, 4, 8, 16
_ROWS_FOR_WIDEST_STEP = 120
_MOST_ROWS = 300
_TEXELS_PER_STEP, _LONGEST_INTERVAL = 8000, 3  # on average, while a view settles
_PATHS_A_GATHER = 12_000  # a picture with fewer texels may have several from each
_PATH_NUMBERS = 1 << 30
_VOLUME_RANGE = 1024  # its last slice is at most this many times as far as its first


def _depth_stride(view: View) -> int:
    """Return how many texels of the depth prepass there are to one of the gather, along a side."""
    return _stride_and_size(view.size)[0]


def _size(view: View) -> Size:
    return _stride_and_size(view.size)[1]


@functools.lru_cache(maxsize=16)
def _stride_and_size(view_size: Size) -> tuple[int, Size]:
    width, height = scaled(view_size, PREPASS_DEPTH.scale)
    stride = max(math.ceil(height / _MOST_ROWS), 2)
    return stride, (math.ceil(width / stride), math.ceil(height / stride))


def result_size(view: View) -> Size:
    """Return the size of `INDIRECT_LIGHT`: the view's surfaces, and above them the volume."""
    width, height = _size(view)
    return max(width, VOLUME_SIDE * VOLUME_SLICES), height + VOLUME_SIDE


def _kept(form: str, *names: str) -> tuple[TextureSlot, ...]:
    return tuple(
        TextureSlot(name, form, size=_size, persistent=True, filter="nearest") for name in names
    )


# These two take turns to be this gather's and the last one's.
PROBE_LIGHTS = _kept("rgba32ui", "even_probe_light", "odd_probe_light")
# So do these. Once a gather has read the last one's, the filter uses it and `FILTERED` in turn.
HISTORIES = tuple(_kept("rgba32f", f"{it}_traced", f"{it}_predicted") for it in ("even", "odd"))
FILTERED = _kept("rgba32f", "rescaled_traced", "rescaled_predicted")
GATHERED_LIGHT = TextureSlot("gathered_light", "rgba32ui", size=result_size, persistent=True)
SLOTS = (*PROBE_LIGHTS, *HISTORIES[0], *HISTORIES[1], *FILTERED, GATHERED_LIGHT, INDIRECT_LIGHT)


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


def most_paths(view: View) -> int:
    """Return how many paths from each surface one gather may follow. A large picture needs few."""
    return max(_PATHS_A_GATHER // math.prod(_size(view)), 1)


class FinalGather:
    """Keeps one view's history of paths from its surfaces."""

    def __init__(self) -> None:
        self.is_out_of_date = True  # the probes or the surfaces have changed since the last path
        self.last: tuple[Frame, View] | None = None  # of the last gather
        self._light = self._history = 0  # the last gather's, in `PROBE_LIGHTS` and `HISTORIES`
        self._last_camera: dict[str, Any] = {}  # the uniforms of shaders/gather_camera.glsl
        self._size, self._paths = (0, 0), 0

    def forget(self) -> None:
        """Make the next path start the history again."""
        self._size = 0, 0

    def trace(self, view: View, gpu: PassContext, work: Gather, uniforms: dict[str, Any]) -> None:
        """Add paths from each surface in view to the history."""
        last_light, frame = self._light, gpu.frame
        if self.is_out_of_date:
            self._light = 1 - self._light
        last_frame, last_view = self.last or (frame, view)
        if not self.last or last_frame.origin is not frame.origin:
            camera = last_view.camera.shifted(last_frame.origin - frame.origin)
            self._last_camera = _camera_uniforms(camera)
        self._history = 1 - self._history
        draw_bundled(
            gpu,
            _draw_paths,
            self._light,
            last_light,
            self._history,
            first_path=self._paths % _PATH_NUMBERS,
            path_count=work.paths,
            path_length=work.path_length,
            longest_history=work.longest_history if self._size == view.size else 0,
            history_growth=work.history_growth,
            **self._last_camera,
            **uniforms,
        )
        self.last, self._size = (frame, view), view.size
        self._last_camera = _camera_uniforms(view.camera)
        self._paths, self.is_out_of_date = self._paths + work.paths, False

    def resolve(self, view: View, gpu: PassContext, uniforms: dict[str, Any]) -> None:
        """Filter what the last `trace` left, and write the surfaces' part of `INDIRECT_LIGHT`."""
        is_first = gpu.is_empty(GATHERED_LIGHT)
        gpu.resize(INDIRECT_LIGHT, result_size(view))
        draw_bundled(gpu, _draw_filter, _size(view), self._light, self._history)
        if is_first:  # so that it compiles with the others
            self._reproject(gpu, (0, 0), uniforms)

    def reproject(self, view: View, gpu: PassContext, uniforms: dict[str, Any]) -> None:
        """Write the surfaces' part of `INDIRECT_LIGHT` from the last `resolve`'s result."""
        self._reproject(gpu, _size(view), uniforms)

    def _reproject(self, gpu: PassContext, size: Size, uniforms: dict[str, Any]) -> None:
        shader, area = "gather_reproject.frag", (0, 0, *size)
        draw_bundled(gpu, _draw_result, shader, area, **uniforms, **self._last_camera)


def light_volume(view: View, gpu: PassContext, uniforms: dict[str, Any]) -> None:
    """Write the volume's part of `INDIRECT_LIGHT`, if anything in view reads it."""
    if view.transparent.batches or view.effects.lit_particles:
        area = 0, _size(view)[1], VOLUME_SIDE * VOLUME_SLICES, VOLUME_SIDE
        draw_bundled(gpu, _draw_result, "probe_volume.frag", area, **uniforms)


def _draw_paths(gpu: PassContext, light: int, last_light: int, history: int) -> None:
    if light != last_light:
        gpu.draw_fullscreen("probe_light.frag", PROBE_LIGHTS[light], **LIGHTS)
    last_traced, last_predicted = HISTORIES[1 - history]
    gpu.draw_fullscreen(
        "gather.frag",
        (*HISTORIES[history], *FILTERED),
        probe_light=PROBE_LIGHTS[light],
        last_probe_light=PROBE_LIGHTS[last_light],
        last_traced=last_traced,
        last_predicted=last_predicted,
        **LIGHTS,
    )


def _draw_filter(gpu: PassContext, size: Size, light: int, history: int) -> None:
    source, target = FILTERED, HISTORIES[1 - history]
    steps = _FILTER_STEPS[: 4 + (size[1] >= _ROWS_FOR_WIDEST_STEP)]
    for step in steps:
        is_last = step == steps[-1]
        gpu.draw_fullscreen(
            "indirect_light.frag" if is_last else "gather_filter.frag",
            (INDIRECT_LIGHT, GATHERED_LIGHT) if is_last else target,
            area=(0, 0, *size) if is_last else None,
            probe_light=PROBE_LIGHTS[light],
            filtered_traced=source[0],
            filtered_predicted=source[1],
            filter_step=step,
        )
        source, target = target, source


def _draw_result(gpu: PassContext, shader: str, area: Rect) -> None:
    gpu.draw_fullscreen(shader, INDIRECT_LIGHT, area=area, **LIGHTS)


def _camera_uniforms(camera: CameraView) -> dict[str, Any]:
    depth_plane = *camera.heading.to_list(), -glm.dot(camera.heading, camera.eye)
    return {"last_clip_from_world": camera.clip_from_world, "last_depth_plane": depth_plane}
