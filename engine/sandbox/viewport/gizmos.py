"""The handles in the viewport that move, turn and scale the selection."""

import math
from collections.abc import Iterator

import numpy as np
from slimgui import imgui
from slimgui.imgui import MouseButton

from engine.components import LightComponent
from engine.components.transform import transform_of, world_pose
from engine.maths import glm_helpers
from engine.maths.arrays import Floats, unit
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.placing.poses import Poses
from engine.sandbox.placing.surfaces import Ray, Surfaces, on_ground, resting_shift
from engine.sandbox.viewport.handles import (
    RING_ANGLES,
    Handle,
    draw_handle,
    measure_on_axis,
    measure_on_plane,
    screen_distance,
    snap_step,
    snapped,
)
from engine.sandbox.viewport.light_handles import light_handles
from engine.sandbox.viewport.projection import Projection
from engine.sandbox.viewport.selected import Selected
from engine.world.journal import component_of

_ARM_LENGTH, _GRAB_DISTANCE = 85, 8  # points
_WHITE: theme.Rgba = (1, 1, 1, 1)
_SQUARE = np.array([(0.3, 0.3), (0.3, 0.5), (0.5, 0.5), (0.5, 0.3), (0.3, 0.3)])  # in arms
_END_ON = 0.985  # the cosine beyond which an axis is seen too nearly end on to be dragged


class Gizmos:
    """Draws the selection's handles for the current tool, and applies drags of them."""

    _poses: Poses  # as they were when the drag began
    _view: Projection

    def __init__(self, state: EditorState, selected: Selected, surfaces: Surfaces) -> None:
        self._state, self._selected, self._surfaces = state, selected, surfaces
        self._drag: tuple[Handle, Floats] | None = None
        self.shown: list[Handle] = []

    def update(self, view: Projection, *, is_free: bool) -> bool:
        """Draw the handles and apply any drag. Return whether the mouse is on or dragging one."""
        io, self._view = imgui.get_io(), view
        self.shown = self._handles()
        if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE) or imgui.is_mouse_clicked(MouseButton.RIGHT):
            if self._drag:
                self._state.edits.history.cancel()
            self._drag = None
        if not imgui.is_mouse_down(MouseButton.LEFT) or self._selected.pivot is None:
            self._drag = None
        mouse = np.array(io.mouse_pos)
        distances = [screen_distance(view.on_screen(it.path), mouse, it) for it in self.shown]
        is_near = is_free and not self._drag and min(distances, default=math.inf) < _GRAB_DISTANCE
        hovered = self.shown[int(np.argmin(distances))] if is_near else None
        for handle in self.shown:
            is_lit = handle is hovered or bool(self._drag and self._drag[0].name == handle.name)
            draw_handle(handle, view, theme.ACCENT if is_lit else handle.color)
        if self._drag and any(io.mouse_delta):
            self._follow_mouse(*self._drag)
        elif hovered and imgui.is_mouse_clicked(MouseButton.LEFT):
            self._begin(hovered, io.mouse_pos)
        return bool(self._drag or hovered)

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def grab(self, point: tuple[float, float]) -> bool:
        """Start to carry the selection from a point of the window. Return whether it can be."""
        if self._state.tool == "move" and (centre := self._selected.pivot) is not None:
            self._begin(self._carrying_handle(centre), point)
        if self._drag:
            self._follow_mouse(*self._drag)
        return self._drag is not None

    def _begin(self, handle: Handle, point: tuple[float, float]) -> None:
        if handle.name == "all" and self._state.tool == "move":
            handle = (
                handle if self._view.camera.is_orthographic else self._on_surfaces(handle, point)
            )
        if np.isfinite(start := handle.measure(self._view.ray(point))).all():
            self._state.edits.history.seal()
            self._poses, self._drag = Poses(self._state, self._selected.movable), (handle, start)

    def _follow_mouse(self, handle: Handle, start: Floats) -> None:
        if np.isfinite(now := handle.measure(self._view.ray(imgui.get_mouse_pos()))).all():
            with self._state.showing_errors():
                handle.apply(now, start)

    def _handles(self) -> list[Handle]:
        state, view, centre = self._state, self._view, self._selected.pivot
        make = {
            "move": self._move_handles,
            "turn": self._turn_handles,
            "scale": self._scale_handles,
        }.get(state.tool)
        if centre is None or not make or view.depths(centre) < 2 * view.camera.near:
            return []
        movable = self._selected.movable
        leader = int(movable[0]) if len(movable) == 1 else state.selected or 0
        own_axes = np.array(glm_helpers.orientation(world_pose(transform_of(leader))[0]))
        # One entity has no other axes that it could be stretched along.
        is_local = state.uses_own_axes or (state.tool == "scale" and len(movable) == 1)
        length = _ARM_LENGTH * view.metres_per_point(centre)
        handles = list(make(centre, (own_axes if is_local else np.eye(3)).T, length))
        light = component_of(leader, LightComponent) if len(movable) == 1 else None
        if light and light.kind != "directional":
            handles += light_handles(state, light, centre, own_axes, 3 * length, view)
        return handles

    def _snapped_shift(self, centre: Floats, axes: Floats, shift: Floats) -> Floats:
        """Return a move along some axes: in steps, or of one entity on world axes, to the grid."""
        is_absolute = len(self._selected.movable) == 1 and not self._state.uses_own_axes
        at = axes @ centre * is_absolute
        return np.asarray((snapped(self._state, at + axes @ shift, "move") - at) @ axes)

    def _move_handles(self, centre: Floats, axes: Floats, length: float) -> Iterator[Handle]:
        facing = axes @ self._view.towards(centre)

        def axis_handle(index: int) -> Handle:
            axis = axes[index]

            def slide(now: Floats, start: Floats) -> None:
                self._poses.move(self._snapped_shift(centre, axis[None], axis * (now - start)))

            path = centre + length * np.array([0.2 * axis, axis])
            measure = measure_on_axis(centre, axis)
            return Handle("xyz"[index], path, theme.AXES[index], "arrow", measure, slide)

        def plane_handle(index: int) -> Handle:
            sides = np.delete(axes, index, axis=0)

            def slide(now: Floats, start: Floats) -> None:
                self._poses.move(self._snapped_shift(centre, sides, now - start))

            name, path = "xyz".replace("xyz"[index], ""), centre + length * _SQUARE @ sides
            measure = measure_on_plane(centre, axes[index])
            return Handle(name, path, theme.AXES[index], "plane", measure, slide)

        yield from map(axis_handle, np.flatnonzero(np.abs(facing) < _END_ON).tolist())
        yield from map(plane_handle, np.flatnonzero(np.abs(facing) > 0.2).tolist())
        yield self._carrying_handle(centre)

    def _carrying_handle(self, centre: Floats) -> Handle:
        """Return the handle in the middle, as it moves across an orthographic view."""
        camera = self._view.camera

        def carry(now: Floats, start: Floats) -> None:
            self._poses.move(self._snapped_shift(centre, camera.basis.T[:2], now - start))

        measure = measure_on_plane(centre, camera.forward)
        return Handle("all", centre[None], _WHITE, "dot", measure, carry)

    def _on_surfaces(self, handle: Handle, point: tuple[float, float]) -> Handle:
        """Return that handle as it slides the selection over the surfaces behind it."""
        state, surfaces, entities = self._state, self._surfaces, self._selected.movable
        others, hull = surfaces.others_than(entities), surfaces.hull_of(entities)
        base = (hull.min(axis=0) + hull.max(axis=0)) / 2
        base[1], centre = hull[:, 1].min(), handle.path[0]
        # The base keeps its offset from the mouse, so that nothing jumps as the drag begins.
        offset = np.nan_to_num(self._view.on_screen(base) - point)

        def measure(ray: Ray) -> Floats:
            nonlocal others
            if state.host.overrides.speed or len(others) != len(state.scene):
                others = surfaces.others_than(entities)
            ray = self._view.ray(imgui.get_mouse_pos() + offset)
            surface = surfaces.hit(ray, others) or on_ground(ray, min(base[1], 0))
            if surface is None:
                return np.zeros(3) if self._drag is None else np.full(3, np.nan)
            origin = centre if len(entities) == 1 else np.zeros(3)
            return resting_shift(hull, base, surface, origin, snap_step(state, "move")).round(9)

        return handle._replace(measure=measure, apply=lambda now, _: self._poses.move(now))

    def _turn_handles(self, centre: Floats, axes: Floats, length: float) -> Iterator[Handle]:
        towards = self._view.towards(centre)

        def ring_handle(index: int) -> Handle:
            axis, first, second = np.roll(axes, -index, axis=0)
            ring = centre + length * (first * np.cos(RING_ANGLES) + second * np.sin(RING_ANGLES))
            is_edge_on = abs(axis @ towards) < 0.15

            def turn(now: Floats, start: Floats) -> None:
                if is_edge_on:  # the ring's near side follows the mouse
                    angle = float((now - start) @ np.cross(axis, -towards) / length)
                else:
                    before, after = start - centre, now - centre
                    angle = math.atan2(np.cross(before, after) @ axis, before @ after)
                degrees = snapped(self._state, np.asarray(math.degrees(angle)), "turn")
                self._poses.turn(centre, unit(axis, (1, 0, 0)), math.radians(degrees))

            measure = measure_on_plane(centre, towards if is_edge_on else axis)
            return Handle("xyz"[index], ring, theme.AXES[index], "", measure, turn)

        return map(ring_handle, range(3))

    def _scale_handles(self, centre: Floats, axes: Floats, length: float) -> Iterator[Handle]:
        def handle(name: str, path: Floats, color: theme.Rgba, way: Floats, mask: Floats) -> Handle:
            def stretch(now: Floats, start: Floats) -> None:
                factor = snapped(self._state, 1 + (now - start) / length, "scale")
                self._poses.scale(centre, axes, np.maximum(factor, 0.01) ** mask)

            return Handle(name, path, color, "square", measure_on_axis(centre, way), stretch)

        for name, axis, color, mask in zip("xyz", axes, theme.AXES, np.eye(3), strict=True):
            if abs(axis @ self._view.towards(centre)) < _END_ON:
                path = centre + length * np.array([0.2 * axis, axis])
                yield handle(name, path, color, axis, mask)
        yield handle("all", centre[None], _WHITE, self._view.camera.basis[:, 0], np.ones(3))
