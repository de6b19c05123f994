"""The free camera. It is no entity, so it is never saved and the game cannot tell."""

import math

import numpy as np
from slimgui import imgui
from slimgui.imgui import Key, MouseButton

from engine.core.editor_overrides import EditorCamera, EditorOverrides
from engine.maths import geometry
from engine.maths.arrays import Floats
from engine.sandbox.projection import Projection

_TURN = math.radians(0.2)  # for each point that the mouse moves
_STEEPEST = math.radians(89)
_AXES = ((Key.KEY_D, Key.KEY_A), (Key.KEY_E, Key.KEY_Q), (Key.KEY_S, Key.KEY_W))  # right, up, back


class FlyCamera:
    def __init__(self, overrides: EditorOverrides) -> None:
        self._overrides = overrides
        self.speed, self.culls_for_player = 4.0, False
        self._is_looking = False

    def steer(self, view: Projection) -> None:
        io, position, basis = imgui.get_io(), view.position, view.camera.basis
        is_over_scene = not io.want_capture_mouse
        self._is_looking &= imgui.is_mouse_down(MouseButton.RIGHT)
        turn = np.multiply(io.mouse_delta, self._is_looking)
        self._is_looking |= is_over_scene and imgui.is_mouse_clicked(MouseButton.RIGHT)
        way = np.zeros(3)
        if not (io.want_capture_keyboard or io.key_ctrl):
            way += [_is_down(more) - _is_down(less) for more, less in _AXES]
        way *= io.delta_time * (4 if io.key_shift else 1)
        way[2] -= io.mouse_wheel * is_over_scene / 5
        if turn.any():
            x, y, z = basis[:, 2]
            yaw = math.atan2(x, z) - turn[0] * _TURN
            pitch = np.clip(
                math.atan2(y, math.hypot(x, z)) + turn[1] * _TURN, -_STEEPEST, _STEEPEST
            )
            back = math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)
            basis = geometry.basis_facing(np.array([back]))[0]
        if way.any() or turn.any() or self._overrides.camera:
            self._go(position + basis @ way * self.speed, basis)

    def approach(self, view: Projection, box: Floats) -> None:
        """Until the box fills much of the view."""
        low, high = box.reshape(2, 3)
        radius = max(math.dist(low, high) / 2, 5 * view.camera.near)
        distance = 1.8 * radius / (view.camera.tan_y or 0.6)
        self._go((low + high) / 2 - view.camera.forward * distance, view.camera.basis)

    def come_back(self) -> None:
        self._overrides.camera = None

    def _go(self, position: Floats, basis: Floats) -> None:
        self._overrides.camera = EditorCamera(position, basis, self.culls_for_player)


def _is_down(key: Key) -> int:
    """Or was, within a slow frame."""
    return int(imgui.is_key_down(key) or imgui.is_key_pressed(key, repeat=False))
