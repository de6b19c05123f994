"""Finds where a view needs probes, and how far apart they should be."""

import math
from collections import deque
from typing import Any

import numpy as np

from engine.extract.frame import View
from engine.lighting.probe_grid import REQUEST_SIDE, ProbeGrid, ProbeScale, capacity_for, detail_for
from engine.maths.arrays import Floats
from engine.maths.camera_view import CameraView
from engine.render.bounce.probes import LIGHTS
from engine.render.own_draws import draw_bundled
from engine.render.pass_context import PassContext
from engine.render.slots import TextureSlot

PROBE_REQUESTS = TextureSlot(
    "probe_requests", "rgba32f", size=(REQUEST_SIDE, REQUEST_SIDE), persistent=True
)

_ROWS_IN_VIEW = slice(REQUEST_SIDE // 8, 3 * REQUEST_SIDE // 8)  # see probe_requests.frag
_NEAREST_SHARE = 0.6  # of the median distance to what is in view
_SURVEY_NUMBERS = 1 << 20  # they wrap round, so that a survey's sample indices fit an int
_EASING = 0.05  # the share of the way that the scale moves in one survey
_JUMP = 4  # a scale that is off by this factor is replaced at once


class Survey:
    """Draws requests for probes, and gives them to a `ProbeGrid` once the GPU has finished them."""

    def __init__(self, view: View, origin: Floats) -> None:
        camera = view.camera
        nearest = max(min(view.farthest, camera.far) / 256, camera.near, camera.half_y)
        detail = detail_for(capacity_for(view.size[1]))
        self.scale = ProbeScale(origin + camera.position, nearest, detail)
        self._pending: deque[tuple[Floats, ProbeScale]] = deque()
        self._has_measured, self._number = False, 0
        self._sees_nothing = False
        self.has_arrived = False  # the last survey found surfaces, and the one before found none

    @property
    def distance(self) -> float:
        """About how far the camera is from the nearer surfaces in view, if there are any."""
        return math.inf if self._sees_nothing else self.scale.nearest

    def follow_camera(self, view: View, origin: Floats) -> None:
        """Move the scale's focus to the camera, or along the axis of an orthographic one."""
        camera = view.camera
        position = origin + camera.position
        depth = (self.scale.focus - position) @ camera.forward if camera.is_orthographic else 0
        focus = position + depth * camera.forward if depth else position
        self.scale = ProbeScale(focus, self.scale.nearest, self.scale.detail)

    def run(self, view: View, gpu: PassContext, grid: ProbeGrid, uniforms: dict[str, Any]) -> None:
        """Draw one survey, and serve an earlier one. The shaders must have the present scale."""
        self._number = (self._number + 1) % _SURVEY_NUMBERS
        share = 1.0 if view.transparent.batches else 0.0
        draw_bundled(gpu, _draw_requests, survey_number=self._number, air_share=share, **uniforms)
        self._pending.append((gpu.frame.origin, self.scale))
        if (requests := gpu.read_later(PROBE_REQUESTS)) is None:
            return
        origin, scale = self._pending.popleft()
        capacity = capacity_for(view.size[1])
        growth, grid.capacity = detail_for(capacity) / detail_for(grid.capacity), capacity
        grid.serve(requests.reshape(-1, 4), origin, scale)
        in_view = requests[_ROWS_IN_VIEW].reshape(-1, 4)
        focus, nearest, detail = self.scale
        if sees_surfaces := len(found := in_view[:, 3].nonzero()[0]) > 0:
            points = in_view.take(found, axis=0)[:, :3] + origin
            focus, nearest = self._fitted(view.camera, gpu.frame.origin, points)
            self._has_measured = True
        self.has_arrived = self._sees_nothing and sees_surfaces
        self._sees_nothing = not sees_surfaces
        detail = grid.affordable_detail(detail) * max(growth, 1)  # after a resize
        self.scale = ProbeScale(focus, nearest, min(detail, detail_for(capacity)))

    def _fitted(self, camera: CameraView, origin: Floats, points: Floats) -> tuple[Floats, float]:
        """Return the scale's `focus` and `nearest`, moved towards what suits these points."""
        focus, nearest, _ = self.scale
        if camera.is_orthographic:
            share = _EASING if self._has_measured else 1
            depth = _median((points - focus) @ camera.forward)
            return focus + share * depth * camera.forward, max(camera.half_x, camera.half_y)
        offsets = points - (origin + camera.position)
        distance = _median(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)))
        ratio = max(_NEAREST_SHARE * distance, camera.near) / nearest
        is_near = self._has_measured and 1 / _JUMP < ratio < _JUMP
        return focus, nearest * (ratio**_EASING if is_near else ratio)


def _draw_requests(gpu: PassContext) -> None:
    gpu.draw_fullscreen("probe_requests.frag", PROBE_REQUESTS, **LIGHTS)


def _median(values: Floats) -> float:
    """Return the same as `np.median`, which takes several times as long."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
