"""What can be dragged in the picture: to move, turn and scale, and to shape a light."""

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
from engine.sandbox.projection import Projection
from engine.world.journal import component_of

_LENGTH, _GRIP = 85, 8  # points
_TURN = np.linspace(0, 2 * np.pi, 49)[:, None]
_WHITE: theme.Rgba = (1, 1, 1, 1)

Ray = tuple[Floats, Floats]


class Handle(NamedTuple):
    """Dragging it calls `apply(measure(ray now), measure(ray at the start))`."""

    name: str
    path: Floats  # in the world: where it can be gripped. Its knob is at the last point
    color: theme.Rgba
    knob: str  # "arrow", "square", "dot" or ""
    measure: Callable[[Ray], Floats]
    apply: Callable[[Floats, Floats], None]


class Gizmos:
    def __init__(self, state: EditorState) -> None:
        self._state = state
        self._held: tuple[Handle, Floats] | None = None
        self.shown: list[Handle] = []

    def work(self, view: Projection) -> bool:
        """Says whether the mouse is theirs."""
        io, entity = imgui.get_io(), self._state.selected
        transform = None if entity is None else component_of(entity, Transform)
        self.shown = [] if entity is None or not transform else self._of(entity, transform, view)
        if not imgui.is_mouse_down(imgui.MouseButton.LEFT) or not transform:
            self._held = None
        is_free = not (self._held or io.want_capture_mouse)
        gaps = [_gap(view.on_screen(it.path), np.array(io.mouse_pos), it) for it in self.shown]
        near = (
            self.shown[int(np.argmin(gaps))] if is_free and min(gaps, default=99) < _GRIP else None
        )
        for handle in self.shown:
            is_lit = handle is near or bool(self._held and self._held[0].name == handle.name)
            _draw(handle, view, theme.AMBER if is_lit else handle.color)
        if self._held and any(io.mouse_delta):
            handle, start = self._held
            if np.isfinite(now := handle.measure(view.ray(io.mouse_pos))).all():
                with self._state.trying():
                    handle.apply(now, start)
        elif near and imgui.is_mouse_clicked(imgui.MouseButton.LEFT):
            start = near.measure(view.ray(io.mouse_pos))
            self._held = (near, start) if np.isfinite(start).all() else None
        return bool(self._held or near)

    def _of(self, entity: int, transform: Transform, view: Projection) -> list[Handle]:
        linear, place = world_pose(transform)
        centre, own = np.array(place), np.array(glm_helpers.orientation(linear))
        if np.isnan(view.on_screen(centre)).any() or view.depths(centre) < 2 * view.camera.near:
            return []
        tool, length = self._state.tool, _LENGTH * view.metres_a_point(centre)
        axes = (own if self._state.uses_own_axes or tool == "scale" else np.eye(3)).T
        make = {"move": self._movers, "turn": self._turners, "scale": self._scalers}.get(tool)
        handles = list(make(transform, centre, axes * length, view)) if make else []
        light = component_of(entity, LightComponent)
        if make and light and light.kind != "directional":
            handles += self._shapers(light, centre, own, 3 * length, view)
        return handles

    def _snapped(self, amount: Floats, tool: str) -> Floats:
        step = self._state.steps[tool]
        is_on = self._state.snaps != imgui.get_io().key_ctrl and step > 0
        return np.round(amount / step) * step if is_on else amount

    def _movers(
        self, transform: Transform, centre: Floats, arms: Floats, view: Projection
    ) -> Iterator[Handle]:
        def put(point: Floats) -> None:
            position = position_towards(transform, glm.dvec3(*point))
            self._state.edits.assign(transform, "position", position)

        def mover(name: str, arm: Floats, color: theme.Rgba) -> Handle:
            axis = unit(arm, (1, 0, 0))

            def slide(now: Floats, start: Floats) -> None:
                at = centre @ axis  # so that it snaps to the world's grid
                put(centre + axis * (self._snapped(at + now - start, "move") - at))

            path = np.array([centre + 0.2 * arm, centre + arm])
            return Handle(name, path, color, "arrow", _along(centre, axis), slide)

        def carry(now: Floats, start: Floats) -> None:
            put(self._snapped(centre + now - start, "move"))

        yield from map(mover, "xyz", arms, theme.AXES)
        yield Handle(
            "all", centre[None], _WHITE, "dot", _within(centre, view.camera.forward), carry
        )

    def _turners(
        self, transform: Transform, centre: Floats, arms: Floats, view: Projection
    ) -> Iterator[Handle]:
        facing = glm_helpers.orientation(world_pose(transform)[0])

        def turner(index: int) -> Handle:
            axis, first, second = np.roll(arms, -index, axis=0)
            axis = unit(axis, (1, 0, 0))
            ring = centre + first * np.cos(_TURN) + second * np.sin(_TURN)
            is_edge_on = abs(axis @ unit(centre - view.position, (0, 0, 1))) < 0.15
            touch = _within(centre, view.camera.forward if is_edge_on else axis)

            def turn(now: Floats, start: Floats) -> None:
                if is_edge_on:  # its near side follows the mouse
                    sideways = np.cross(axis, -view.camera.forward)
                    angle = float((now - start) @ sideways / np.linalg.norm(first))
                else:
                    before, after = start - centre, now - centre
                    angle = math.atan2(np.cross(before, after) @ axis, before @ after)
                angle = math.radians(self._snapped(np.asarray(math.degrees(angle)), "turn"))
                x, y, z = axis * math.sin(angle / 2)
                spun = glm.mat3_cast(glm.dquat(math.cos(angle / 2), x, y, z)) * facing
                self._state.edits.assign(transform, "rotation", rotation_towards(transform, spun))

            return Handle("xyz"[index], ring, theme.AXES[index], "", touch, turn)

        return map(turner, range(3))

    def _scalers(
        self, transform: Transform, centre: Floats, arms: Floats, view: Projection
    ) -> Iterator[Handle]:
        scale, length = np.array(read(transform, "scale")), float(np.linalg.norm(arms[0]))

        def scaler(
            name: str, path: Floats, color: theme.Rgba, axis: Floats, parts: Floats
        ) -> Handle:
            def stretch(now: Floats, start: Floats) -> None:
                factor = np.maximum(self._snapped(1 + (now - start) / length, "scale"), 0.01)
                self._state.edits.assign(transform, "scale", scale * factor**parts)

            return Handle(name, path, color, "square", _along(centre, axis), stretch)

        for name, arm, color, parts in zip("xyz", arms, theme.AXES, np.eye(3), strict=True):
            yield scaler(
                name, np.array([centre + 0.2 * arm, centre + arm]), color, arm / length, parts
            )
        yield scaler("all", centre[None], _WHITE, view.camera.basis[:, 0], np.ones(3))

    def _shapers(
        self, light: LightComponent, centre: Floats, own: Floats, usual: float, view: Projection
    ) -> Iterator[Handle]:
        """Their grips lie no further than the `usual` distance, to stay in the picture."""
        reach, assign = light.range or usual, self._state.edits.assign
        ahead = -own[:, 2] if light.kind == "spot" else view.camera.basis[:, 0]

        def set_range(now: Floats, start: Floats) -> None:
            wanted = self._snapped(reach * (1 + (now - start) / slant), "move")
            assign(light, "range", max(float(wanted), 0.01))

        slant = min(reach, usual)
        tip = (centre + ahead * slant)[None]
        yield Handle("range", tip, theme.ICE, "dot", _along(centre, ahead), set_range)
        if light.kind == "point":
            up = view.camera.basis[:, 1]
            _draw_ring(view, centre + reach * (ahead * np.cos(_TURN) + up * np.sin(_TURN)), 0.5)
            return
        side = unit(np.cross(ahead, centre - view.position), (1, 0, 0))  # as it is seen

        def widener(name: str, sign: int, opacity: float) -> Handle:
            angle = math.radians(getattr(light, name))
            middle, radius = centre + ahead * slant * math.cos(angle), slant * math.sin(angle)
            rim = middle + radius * (side * np.cos(_TURN) + np.cross(ahead, side) * np.sin(_TURN))
            _draw_ring(view, rim, opacity)
            spokes = [(centre, point) for point in rim[:-1:12]]
            view.draw_lines(spokes, (*theme.ICE[:3], opacity / 2))

            def widen(now: Floats, start: Floats) -> None:
                sine = np.clip((radius + now - start) / slant, 0, 1)
                assign(
                    light, name, min(float(self._snapped(np.degrees(np.arcsin(sine)), "turn")), 90)
                )

            grip = (middle + sign * side * radius)[None]
            return Handle(name, grip, theme.ICE, "square", _along(middle, sign * side), widen)

        view.draw_lines([centre, tip[0]], (*theme.ICE[:3], 0.4))
        yield widener("outer_angle", 1, 0.9)
        yield widener("inner_angle", -1, 0.45)


def _along(point: Floats, axis: Floats) -> Callable[[Ray], Floats]:
    """How far along a line a ray passes it most closely."""

    def measure(ray: Ray) -> Floats:
        start, way = ray
        across = axis - way * (axis @ way)
        is_end_on = across @ across < 1e-4
        return np.asarray(np.nan if is_end_on else (start - point) @ across / (across @ across))

    return measure


def _within(point: Floats, normal: Floats) -> Callable[[Ray], Floats]:
    """Where a ray meets a plane."""

    def measure(ray: Ray) -> Floats:
        start, way = ray
        distance = (point - start) @ normal / (way @ normal or np.nan)
        return np.asarray(start + way * (distance if distance > 0 else np.nan))

    return measure


def _gap(path: Floats, mouse: Floats, handle: Handle) -> float:
    """From the mouse, in points. A bare knob wins over a line that passes through it."""
    starts, ways = path, np.diff(path, axis=0, append=path[-1:])
    shares = ((mouse - starts) * ways).sum(axis=1) / (ways**2).sum(axis=1).clip(min=1e-9)
    gaps = np.linalg.norm(starts + ways * shares.clip(0, 1)[:, None] - mouse, axis=1)
    return float(np.nan_to_num(gaps, nan=np.inf).min()) - 3 * (len(handle.path) == 1)


def _draw_ring(view: Projection, points: Floats, opacity: float) -> None:
    view.draw_lines(points.repeat(2, axis=0)[1:-1], (*theme.ICE[:3], opacity))


def _draw(handle: Handle, view: Projection, color: theme.Rgba) -> None:
    view.draw_lines(handle.path.repeat(2, axis=0)[1:-1], color, 2.5)
    canvas, ink, path = (
        imgui.get_background_draw_list(),
        theme.packed(color),
        view.on_screen(handle.path),
    )
    if np.isnan(path).any():
        return
    x, y = tip = path[-1]
    if handle.knob == "dot":
        canvas.add_circle_filled((x, y), 5.5, ink)
    elif handle.knob == "square":
        canvas.add_rect_filled((x - 5, y - 5), (x + 5, y + 5), ink, 1.5)
    elif handle.knob == "arrow":
        way = (tip - path[0]) / max(math.dist(tip, path[0]), 1e-6)
        side = way[::-1] * (5.5, -5.5)
        first, second, third = np.array(
            [tip + 7 * way, tip - 7 * way + side, tip - 7 * way - side]
        ).tolist()
        canvas.add_triangle_filled(first, second, third, ink)
