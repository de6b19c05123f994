"""The handles in the viewport that move, rotate and scale an entity, and shape a light."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from pyglm import glm
from slimgui import imgui

from engine.components import LightComponent, Transform
from engine.components.transform import position_towards, rotation_towards, world_pose
from engine.maths import glm_helpers
from engine.maths.arrays import Floats, unit
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.edits import read
from engine.sandbox.viewport.projection import Projection
from engine.world.journal import component_of

_ARM_LENGTH, _GRAB_DISTANCE = 85, 8  # points
_RING_ANGLES = np.linspace(0, 2 * np.pi, 49)[:, None]
_WHITE: theme.Rgba = (1, 1, 1, 1)

# origin and direction
Ray = tuple[Floats, Floats]


class Handle(NamedTuple):
    """One draggable part of a gizmo.

    `measure` turns the mouse's ray into a distance along an axis or a point on a plane. A drag
    calls `apply(measure(current ray), measure(ray at the start of the drag))`.
    """

    name: str
    path: Floats  # the world-space polyline that can be grabbed, with the knob at its end
    color: theme.Rgba
    knob: str  # "arrow", "square", "dot" or ""
    measure: Callable[[Ray], Floats]
    apply: Callable[[Floats, Floats], None]


class Gizmos:
    """Draws the selected entity's handles for the current tool, and applies drags of them."""

    def __init__(self, state: EditorState) -> None:
        self._state = state
        self._drag: tuple[Handle, Floats] | None = None
        self.shown: list[Handle] = []

    def update(self, view: Projection) -> bool:
        """Draw the handles and apply any drag. Return whether the mouse is on or dragging one."""
        io, entity = imgui.get_io(), self._state.selected
        transform = None if entity is None else component_of(entity, Transform)
        self.shown = (
            [] if entity is None or not transform else self._handles_of(entity, transform, view)
        )
        if not imgui.is_mouse_down(imgui.MouseButton.LEFT) or not transform:
            self._drag = None
        is_free = not (self._drag or io.want_capture_mouse)
        distances = [
            _screen_distance(view.on_screen(it.path), np.array(io.mouse_pos), it)
            for it in self.shown
        ]
        is_near = is_free and min(distances, default=math.inf) < _GRAB_DISTANCE
        hovered = self.shown[int(np.argmin(distances))] if is_near else None
        for handle in self.shown:
            is_highlighted = handle is hovered or bool(
                self._drag and self._drag[0].name == handle.name
            )
            _draw(handle, view, theme.ACCENT if is_highlighted else handle.color)
        if self._drag and any(io.mouse_delta):
            handle, start = self._drag
            if np.isfinite(now := handle.measure(view.ray(io.mouse_pos))).all():
                with self._state.showing_errors():
                    handle.apply(now, start)
        elif hovered and imgui.is_mouse_clicked(imgui.MouseButton.LEFT):
            start = hovered.measure(view.ray(io.mouse_pos))
            self._drag = (hovered, start) if np.isfinite(start).all() else None
        return bool(self._drag or hovered)

    def _handles_of(self, entity: int, transform: Transform, view: Projection) -> list[Handle]:
        linear, world_position = world_pose(transform)
        centre, local_axes = np.array(world_position), np.array(glm_helpers.orientation(linear))
        if np.isnan(view.on_screen(centre)).any() or view.depths(centre) < 2 * view.camera.near:
            return []
        tool, length = self._state.tool, _ARM_LENGTH * view.metres_per_point(centre)
        axes = (local_axes if self._state.uses_own_axes or tool == "scale" else np.eye(3)).T
        make = {
            "move": self._move_handles,
            "turn": self._rotate_handles,
            "scale": self._scale_handles,
        }.get(tool)
        handles = list(make(transform, centre, axes * length, view)) if make else []
        light = component_of(entity, LightComponent)
        if make and light and light.kind != "directional":
            handles += self._light_handles(light, centre, local_axes, 3 * length, view)
        return handles

    def _snapped(self, amount: Floats, tool: str) -> Floats:
        """Round to the tool's step if snapping is on. Holding Ctrl inverts the setting."""
        step = self._state.steps[tool]
        is_on = self._state.snaps != imgui.get_io().key_ctrl and step > 0
        return np.round(amount / step) * step if is_on else amount

    def _move_handles(
        self, transform: Transform, centre: Floats, arms: Floats, view: Projection
    ) -> Iterator[Handle]:
        def put(point: Floats) -> None:
            position = position_towards(transform, glm.dvec3(*point))
            self._state.edits.assign(transform, "position", position)

        def axis_handle(name: str, arm: Floats, color: theme.Rgba) -> Handle:
            axis = unit(arm, (1, 0, 0))

            def slide(now: Floats, start: Floats) -> None:
                at = centre @ axis  # so that it snaps to the world's grid
                put(centre + axis * (self._snapped(at + now - start, "move") - at))

            path = np.array([centre + 0.2 * arm, centre + arm])
            return Handle(name, path, color, "arrow", _measure_on_axis(centre, axis), slide)

        def carry(now: Floats, start: Floats) -> None:
            put(self._snapped(centre + now - start, "move"))

        yield from map(axis_handle, "xyz", arms, theme.AXES)
        yield Handle(
            "all",
            centre[None],
            _WHITE,
            "dot",
            _measure_on_plane(centre, view.camera.forward),
            carry,
        )

    def _rotate_handles(
        self, transform: Transform, centre: Floats, arms: Floats, view: Projection
    ) -> Iterator[Handle]:
        facing = glm_helpers.orientation(world_pose(transform)[0])

        def ring_handle(index: int) -> Handle:
            axis, first, second = np.roll(arms, -index, axis=0)
            axis = unit(axis, (1, 0, 0))
            ring = centre + first * np.cos(_RING_ANGLES) + second * np.sin(_RING_ANGLES)
            is_edge_on = abs(axis @ unit(centre - view.position, (0, 0, 1))) < 0.15
            measure_on_ring = _measure_on_plane(centre, view.camera.forward if is_edge_on else axis)

            def turn(now: Floats, start: Floats) -> None:
                if is_edge_on:  # the ring's near side follows the mouse
                    sideways = np.cross(axis, -view.camera.forward)
                    angle = float((now - start) @ sideways / np.linalg.norm(first))
                else:
                    before, after = start - centre, now - centre
                    angle = math.atan2(np.cross(before, after) @ axis, before @ after)
                angle = math.radians(self._snapped(np.asarray(math.degrees(angle)), "turn"))
                x, y, z = axis * math.sin(angle / 2)
                spun = glm.mat3_cast(glm.dquat(math.cos(angle / 2), x, y, z)) * facing
                self._state.edits.assign(transform, "rotation", rotation_towards(transform, spun))

            return Handle("xyz"[index], ring, theme.AXES[index], "", measure_on_ring, turn)

        return map(ring_handle, range(3))

    def _scale_handles(
        self, transform: Transform, centre: Floats, arms: Floats, view: Projection
    ) -> Iterator[Handle]:
        scale, length = np.array(read(transform, "scale")), float(np.linalg.norm(arms[0]))

        def scale_handle(
            name: str, path: Floats, color: theme.Rgba, axis: Floats, axis_mask: Floats
        ) -> Handle:
            def stretch(now: Floats, start: Floats) -> None:
                factor = np.maximum(self._snapped(1 + (now - start) / length, "scale"), 0.01)
                self._state.edits.assign(transform, "scale", scale * factor**axis_mask)

            return Handle(name, path, color, "square", _measure_on_axis(centre, axis), stretch)

        for name, arm, color, axis_mask in zip("xyz", arms, theme.AXES, np.eye(3), strict=True):
            yield scale_handle(
                name, np.array([centre + 0.2 * arm, centre + arm]), color, arm / length, axis_mask
            )
        yield scale_handle("all", centre[None], _WHITE, view.camera.basis[:, 0], np.ones(3))

    def _light_handles(
        self,
        light: LightComponent,
        centre: Floats,
        local_axes: Floats,
        max_distance: float,
        view: Projection,
    ) -> Iterator[Handle]:
        """Yield the handles for a light's range and a spot light's cone angles.

        They lie no further than `max_distance` from the light, so that they stay on screen.
        """
        light_range, assign = light.range or max_distance, self._state.edits.assign
        ahead = -local_axes[:, 2] if light.kind == "spot" else view.camera.basis[:, 0]

        def set_range(now: Floats, start: Floats) -> None:
            wanted = self._snapped(light_range * (1 + (now - start) / slant), "move")
            assign(light, "range", max(float(wanted), 0.01))

        slant = min(light_range, max_distance)
        tip = (centre + ahead * slant)[None]
        yield Handle("range", tip, theme.GUIDE, "dot", _measure_on_axis(centre, ahead), set_range)
        if light.kind == "point":
            up = view.camera.basis[:, 1]
            _draw_ring(
                view,
                centre + light_range * (ahead * np.cos(_RING_ANGLES) + up * np.sin(_RING_ANGLES)),
                0.5,
            )
            return
        # Across the cone, as the camera sees it.
        side = unit(np.cross(ahead, centre - view.position), (1, 0, 0))

        def angle_handle(name: str, sign: int, opacity: float) -> Handle:
            angle = math.radians(getattr(light, name))
            middle, radius = centre + ahead * slant * math.cos(angle), slant * math.sin(angle)
            rim = middle + radius * (
                side * np.cos(_RING_ANGLES) + np.cross(ahead, side) * np.sin(_RING_ANGLES)
            )
            _draw_ring(view, rim, opacity)
            spokes = [(centre, point) for point in rim[:-1:12]]
            view.draw_lines(spokes, (*theme.GUIDE[:3], opacity / 2))

            def widen(now: Floats, start: Floats) -> None:
                sine = np.clip((radius + now - start) / slant, 0, 1)
                assign(
                    light, name, min(float(self._snapped(np.degrees(np.arcsin(sine)), "turn")), 90)
                )

            grip = (middle + sign * side * radius)[None]
            return Handle(
                name, grip, theme.GUIDE, "square", _measure_on_axis(middle, sign * side), widen
            )

        view.draw_lines([centre, tip[0]], (*theme.GUIDE[:3], 0.4))
        yield angle_handle("outer_angle", 1, 0.9)
        yield angle_handle("inner_angle", -1, 0.45)


def _measure_on_axis(point: Floats, axis: Floats) -> Callable[[Ray], Floats]:
    """Return a function that gives the distance along a line at which a ray passes closest."""

    def measure(ray: Ray) -> Floats:
        start, direction = ray
        across = axis - direction * (axis @ direction)
        is_end_on = across @ across < 1e-4
        return np.asarray(np.nan if is_end_on else (start - point) @ across / (across @ across))

    return measure


def _measure_on_plane(point: Floats, normal: Floats) -> Callable[[Ray], Floats]:
    """Return a function that gives the point where a ray meets a plane, or NaN if it misses."""

    def measure(ray: Ray) -> Floats:
        start, direction = ray
        distance = (point - start) @ normal / (direction @ normal or np.nan)
        return np.asarray(start + direction * (distance if distance > 0 else np.nan))

    return measure


def _screen_distance(path: Floats, mouse: Floats, handle: Handle) -> float:
    """Return the distance in points from the mouse to a handle's `path` on screen.

    A handle that is only a knob counts as nearer, so it wins over a line that passes through it.
    """
    starts, segments = path, np.diff(path, axis=0, append=path[-1:])
    fractions = ((mouse - starts) * segments).sum(axis=1) / (segments**2).sum(axis=1).clip(min=1e-9)
    distances = np.linalg.norm(starts + segments * fractions.clip(0, 1)[:, None] - mouse, axis=1)
    return float(np.nan_to_num(distances, nan=np.inf).min()) - 3 * (len(handle.path) == 1)


def _draw_ring(view: Projection, points: Floats, opacity: float) -> None:
    view.draw_lines(points.repeat(2, axis=0)[1:-1], (*theme.GUIDE[:3], opacity))


def _draw(handle: Handle, view: Projection, color: theme.Rgba) -> None:
    view.draw_lines(handle.path.repeat(2, axis=0)[1:-1], color, 2.5)
    draw_list, packed_color = imgui.get_background_draw_list(), theme.packed(color)
    path = view.on_screen(handle.path)
    if np.isnan(path).any():
        return
    x, y = tip = path[-1]
    if handle.knob == "dot":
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
