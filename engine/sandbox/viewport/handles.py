"""Defines `Handle`, one draggable part of a gizmo, and how it is drawn and follows the mouse."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from slimgui import imgui

from engine.maths.arrays import Floats
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.placing.surfaces import Ray
from engine.sandbox.viewport.projection import Projection

RING_ANGLES = np.linspace(0, 2 * np.pi, 49)[:, None]


class Handle(NamedTuple):
    """One draggable part of a gizmo.

    `measure` turns the mouse's ray into a distance along an axis or a point on a plane. A drag
    calls `apply(measure(current ray), measure(ray at the start of the drag))`.
    """

    name: str
    path: Floats  # the world-space polyline that can be grabbed, with the knob at its end
    color: theme.Rgba
    knob: str  # "arrow", "square", "dot", "plane" or ""
    measure: Callable[[Ray], Floats]
    apply: Callable[[Floats, Floats], None]


def snap_step(state: EditorState, tool: str) -> float:
    """Return the tool's step if snapping is on, or else 0. Holding Ctrl inverts the setting."""
    return state.steps[tool] * (state.snaps != imgui.get_io().key_ctrl)


def snapped(state: EditorState, amount: Floats, tool: str) -> Floats:
    step = snap_step(state, tool)
    return np.round(amount / step) * step if step else amount


def measure_on_axis(point: Floats, axis: Floats) -> Callable[[Ray], Floats]:
    """Return a function that gives the distance along a line at which a ray passes closest."""

    def measure(ray: Ray) -> Floats:
        start, direction = ray
        across = axis - direction * (axis @ direction)
        is_end_on = across @ across < 1e-4
        return np.asarray(np.nan if is_end_on else (start - point) @ across / (across @ across))

    return measure


def measure_on_plane(point: Floats, normal: Floats) -> Callable[[Ray], Floats]:
    """Return a function that gives the point where a ray meets a plane, or NaN if it misses."""

    def measure(ray: Ray) -> Floats:
        start, direction = ray
        distance = (point - start) @ normal / (direction @ normal or np.nan)
        return np.asarray(start + direction * (distance if distance > 0 else np.nan))

    return measure


def screen_distance(path: Floats, mouse: Floats, handle: Handle) -> float:
    """Return the distance in points from the mouse to a handle's `path` on screen.

    A handle that is only a knob counts as nearer, so it wins over a line that passes through it.
    """
    if handle.knob == "plane":  # anywhere inside it
        edges, offsets = np.diff(path, axis=0), mouse - path[:-1]
        sides = edges[:, 0] * offsets[:, 1] - edges[:, 1] * offsets[:, 0]
        return 2.0 if (sides > 0).all() or (sides < 0).all() else math.inf
    starts, segments = path, np.diff(path, axis=0, append=path[-1:])
    fractions = ((mouse - starts) * segments).sum(axis=1) / (segments**2).sum(axis=1).clip(min=1e-9)
    distances = np.linalg.norm(starts + segments * fractions.clip(0, 1)[:, None] - mouse, axis=1)
    return float(np.nan_to_num(distances, nan=np.inf).min()) - 3 * (len(handle.path) == 1)


def draw_handle(handle: Handle, view: Projection, color: theme.Rgba) -> None:
    view.draw_lines(
        handle.path.repeat(2, axis=0)[1:-1], color, 1.2 if handle.knob == "plane" else 2.5
    )
    draw_list, packed_color = imgui.get_background_draw_list(), theme.packed(color)
    path = view.on_screen(handle.path)
    if np.isnan(path).any():
        return
    x, y = tip = path[-1]
    if handle.knob == "plane":
        first, second, third, fourth, _ = path.tolist()
        draw_list.add_quad_filled(first, second, third, fourth, theme.packed(color, 0.35))
    elif handle.knob == "dot":
        draw_list.add_circle_filled((x, y), 5.5, packed_color)
    elif handle.knob == "square":
        draw_list.add_rect_filled((x - 5, y - 5), (x + 5, y + 5), packed_color, 1.5)
    elif handle.knob == "arrow":
        direction = (tip - path[0]) / max(math.dist(tip, path[0]), 1e-6)
        side = direction[::-1] * (5.5, -5.5)
        corners = np.array(
            [tip + 7 * direction, tip - 7 * direction + side, tip - 7 * direction - side]
        )
        first, second, third = corners.tolist()
        draw_list.add_triangle_filled(first, second, third, packed_color)
