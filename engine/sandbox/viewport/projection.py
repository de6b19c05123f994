"""Converts between world space and window points, which count from the top left."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from slimgui import imgui

from engine.extract.frame import Frame
from engine.maths.arrays import Floats, Mask, unit
from engine.sandbox import theme

CUBE_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
CUBE_EDGES = [n for a in range(8) for bit in (1, 2, 4) if not a & bit for n in (a, a | bit)]


class Area(NamedTuple):
    """A rectangle of the window."""

    left: float
    top: float
    right: float
    bottom: float


class Projection:
    """Projects points and draws lines with one frame's camera.

    `middle` is that of `area`, which is the part of the window that no panel covers.
    """

    def __init__(self, frame: Frame, area: Area) -> None:
        self.camera, self.position = frame.main.camera, frame.origin + frame.main.camera.position
        left, bottom, width, height = frame.main.viewport
        points_a_pixel = np.divide(imgui.get_io().display_size, frame.size)
        self._corner = points_a_pixel * (left, frame.size[1] - bottom - height)
        self._size = points_a_pixel * (width, height)
        self.height = float(self._size[1])
        low, high = np.reshape(area, (2, 2)).clip(self._corner, self._corner + self._size)
        self.middle = (low + high) / 2
        # These two are in halves of the picture's height. The offset is to the right and up.
        self.middle_offset = (2 * (self.middle - self._corner) - self._size) * (1, -1) / self.height
        self.clear_radius = max(float((high - low).min()) / self.height, 0.25)

    def depths(self, points: ArrayLike) -> Floats:
        """Return each point's distance along the camera's forward axis, in metres."""
        return np.asarray(np.subtract(points, self.position) @ self.camera.forward)

    def on_screen(self, points: ArrayLike) -> Floats:
        """Return each world point's window position, or NaN if it is behind the near plane."""
        local = np.subtract(points, self.position) @ self.camera.basis
        depth = np.where(-local[..., 2:] >= 0.99 * self.camera.near, -local[..., 2:], np.nan)
        return np.asarray(
            (local[..., :2] / self._half_extents(depth) * (1, -1) + 1) / 2 * self._size
            + self._corner
        )

    def holds(self, points: Floats) -> Mask:
        """Return which world points are in view."""
        planes = self.camera.planes
        offsets = planes[:, 3] + planes[:, :3] @ (self.camera.position - self.position)
        distances = np.einsum("pi,ni->pn", planes[:, :3], points.reshape(-1, 3)) + offsets[:, None]
        return np.asarray((distances >= 0).all(axis=0))

    def planes_round(self, corners: Floats) -> Floats:
        """Return the planes, facing inwards from the frame's origin, round a window rectangle."""
        across, up = np.sort((2 * (corners - self._corner) / self._size - 1) * (1, -1), axis=0).T
        sides = [self.camera.screen_planes(*it) * [[1], [-1]] for it in enumerate((across, up))]
        return np.vstack([*sides, self.camera.planes[4:]])

    def towards(self, point: Floats) -> Floats:
        """Return the unit direction in which a world point is seen."""
        if self.camera.is_orthographic:
            return self.camera.forward
        return unit(point - self.position, (0, 0, 1))

    def ray(self, point: ArrayLike) -> tuple[Floats, Floats]:
        """Return the world-space origin and direction of the ray through a window point."""
        fractions = np.subtract(point, self._corner) / self._size
        start, direction = self.camera.ray((2 * fractions - 1) * (1, -1))
        return start - self.camera.position + self.position, direction

    def metres_per_point(self, at: Floats) -> float:
        """Return how many metres one window point spans at the depth of `at`."""
        return float(2 * self._half_extents(self.depths(at))[1] / self._size[1])

    def draw_lines(self, ends: ArrayLike, color: theme.Rgba, width: float = 1.2) -> None:
        """Draw world-space lines, clipped to the near plane. `ends` has two points a line."""
        lines = np.array(ends, float).reshape(-1, 2, 3)
        beyond = self.depths(lines) - self.camera.near
        lines, beyond = lines[beyond.max(axis=1) > 0], beyond[beyond.max(axis=1) > 0]
        cut = beyond.clip(max=0) / np.where(beyond < 0, beyond - beyond[:, ::-1], 1)
        lines += cut[..., None] * (lines[:, ::-1] - lines)
        draw_list, packed_color = imgui.get_background_draw_list(), theme.packed(color)
        for start, end in np.nan_to_num(self.on_screen(lines)).clip(-1e6, 1e6).tolist():
            draw_list.add_line(start, end, packed_color, width)

    def _half_extents(self, depth: Floats) -> Floats:
        camera = self.camera
        return np.asarray(
            depth * np.array([camera.tan_x, camera.tan_y]) + (camera.half_x, camera.half_y)
        )
