"""The axes in the corner, which show how the camera faces. A click or a drag turns it."""

import math

import numpy as np
from slimgui import imgui

from engine.sandbox import theme
from engine.sandbox.viewport.fly_camera import AXIS_VIEWS, FlyCamera
from engine.sandbox.viewport.projection import Area, Projection

_ARM, _KNOB, _MARGIN = 28, 8, 12  # points
_RADIUS = _ARM + _KNOB + 3
_DARK = (0.04, 0.05, 0.07, 1.0)


def show_view_axes(camera: FlyCamera, view: Projection, area: Area, *, is_free: bool) -> bool:
    """Draw the axes and the view's name, and return whether the mouse is on them."""
    io, draw_list, inset = imgui.get_io(), imgui.get_background_draw_list(), _ARM + _KNOB + _MARGIN
    x, y = middle = area.right - inset, area.top + inset
    ways = np.array(list(AXIS_VIEWS.values())) @ view.camera.basis
    ends = middle + _ARM * ways[:, :2] * (1, -1)
    order = ways[:, 2].argsort().tolist()
    is_near = np.linalg.norm(ends - io.mouse_pos, axis=1) <= _KNOB + 1
    is_over = is_free and math.dist(middle, io.mouse_pos) <= _RADIUS
    hovered = next((it for it in order[::-1] if is_near[it] and is_over), None)
    draw_list.add_circle_filled(middle, _RADIUS, theme.packed(_DARK, 0.6 if is_over else 0.35))
    for index in order:
        end, is_positive = tuple(ends[index].tolist()), index % 2 == 0
        color = theme.ACCENT if index == hovered else theme.AXES[index // 2]
        draw_list.add_circle_filled(end, _KNOB, theme.packed(color, 1 if is_positive else 0.4))
        if is_positive:
            inner = tuple((ends[index] * 0.75 + np.multiply(middle, 0.25)).tolist())
            draw_list.add_line(middle, inner, theme.packed(color), 2)
            _draw_centred("XYZ"[index // 2], end, _DARK)
    if view.camera.is_orthographic:
        name = camera.axis_view or "Orthographic"
        half, top = imgui.calc_text_size(name)[0] / 2 + 6, y + inset - 6
        draw_list.add_rect_filled(
            (x - half, top), (x + half, top + 20), theme.packed(_DARK, 0.6), 4
        )
        _draw_centred(name, (x, top + 10), (1, 1, 1, 1))
    left = imgui.MouseButton.LEFT
    is_tap = imgui.is_mouse_released(left) and not any(imgui.get_mouse_drag_delta(left, 3))
    if is_over and imgui.is_mouse_clicked(left):
        camera.begin_drag(left)  # which needs no Alt: many desktops on Linux keep that key
    elif is_tap and hovered is not None:
        camera.look_along_axis(list(AXIS_VIEWS)[hovered])
    return is_over


def _draw_centred(text: str, at: tuple[float, ...], color: theme.Rgba) -> None:
    width, height = imgui.calc_text_size(text)
    corner = at[0] - width / 2, at[1] - height / 2
    imgui.get_background_draw_list().add_text(corner, theme.packed(color), text)
