"""The handles that set a light's range, and a spot light's cone."""

import math
from collections.abc import Iterator

import numpy as np

from engine.components import LightComponent
from engine.maths.arrays import Floats, unit
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.viewport.handles import RING_ANGLES, Handle, measure_on_axis, snapped
from engine.sandbox.viewport.projection import Projection


def light_handles(
    state: EditorState,
    light: LightComponent,
    centre: Floats,
    local_axes: Floats,
    max_distance: float,
    view: Projection,
) -> Iterator[Handle]:
    """Yield the handles for a light's range and a spot light's cone angles.

    They lie no further than `max_distance` from the light, so that they stay on screen.
    """
    light_range, assign = light.range or max_distance, state.edits.assign
    ahead = -local_axes[:, 2] if light.kind == "spot" else view.camera.basis[:, 0]

    def set_range(now: Floats, start: Floats) -> None:
        wanted = snapped(state, light_range * (1 + (now - start) / slant), "move")
        assign(light, "range", max(float(wanted), 0.01))

    slant = min(light_range, max_distance)
    tip = (centre + ahead * slant)[None]
    yield Handle("range", tip, theme.GUIDE, "dot", measure_on_axis(centre, ahead), set_range)
    if light.kind == "point":
        up = view.camera.basis[:, 1]
        _draw_ring(
            view,
            centre + light_range * (ahead * np.cos(RING_ANGLES) + up * np.sin(RING_ANGLES)),
            0.5,
        )
        return
    # Across the cone, as the camera sees it.
    side = unit(np.cross(ahead, view.towards(centre)), (1, 0, 0))

    def angle_handle(name: str, sign: int, opacity: float) -> Handle:
        angle = math.radians(getattr(light, name))
        middle, radius = centre + ahead * slant * math.cos(angle), slant * math.sin(angle)
        rim = middle + radius * (
            side * np.cos(RING_ANGLES) + np.cross(ahead, side) * np.sin(RING_ANGLES)
        )
        _draw_ring(view, rim, opacity)
        spokes = [(centre, point) for point in rim[:-1:12]]
        view.draw_lines(spokes, (*theme.GUIDE[:3], opacity / 2))

        def widen(now: Floats, start: Floats) -> None:
            sine = np.clip((radius + now - start) / slant, 0, 1)
            assign(light, name, min(float(snapped(state, np.degrees(np.arcsin(sine)), "turn")), 90))

        grip = (middle + sign * side * radius)[None]
        return Handle(
            name, grip, theme.GUIDE, "square", measure_on_axis(middle, sign * side), widen
        )

    view.draw_lines([centre, tip[0]], (*theme.GUIDE[:3], 0.4))
    yield angle_handle("outer_angle", 1, 0.9)
    yield angle_handle("inner_angle", -1, 0.45)


def _draw_ring(view: Projection, points: Floats, opacity: float) -> None:
    view.draw_lines(points.repeat(2, axis=0)[1:-1], (*theme.GUIDE[:3], opacity))
