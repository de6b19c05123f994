"""The sandbox's free camera. It is not an entity, so neither a save nor the game sees it."""

import math

import numpy as np
from slimgui import imgui
from slimgui.imgui import Key, MouseButton

from engine.core.editor_overrides import EditorCamera, EditorOverrides
from engine.maths import geometry
from engine.maths.arrays import Floats
from engine.sandbox.viewport.projection import Projection

_LOOK_SENSITIVITY = math.radians(0.2)  # for each point that the mouse moves
_MAX_PITCH = math.radians(89)
_AXES = ((Key.KEY_D, Key.KEY_A), (Key.KEY_E, Key.KEY_Q), (Key.KEY_S, Key.KEY_W))  # right, up, back


class FlyCamera:
    """Moves the editor camera with WASD, Q, E, the wheel and the right mouse button."""

    def __init__(self, overrides: EditorOverrides) -> None:
        self._overrides = overrides
        self.speed, self.culls_for_player = 4.0, False
        self._is_looking = False

    def steer(self, view: Projection) -> None:
        """Move and turn the camera by this frame's input."""
        io, position, basis = imgui.get_io(), view.position, view.camera.basis
        is_over_scene = not io.want_capture_mouse
        self._is_looking &= imgui.is_mouse_down(MouseButton.RIGHT)
        turn = np.multiply(io.mouse_delta, self._is_looking)
        self._is_looking |= is_over_scene and imgui.is_mouse_clicked(MouseButton.RIGHT)
        movement = np.zeros(3)
        if not (io.want_capture_keyboard or io.key_ctrl):
            movement += [_is_down(positive) - _is_down(negative) for positive, negative in _AXES]
        movement *= io.delta_time * (4 if io.key_shift else 1)
        movement[2] -= io.mouse_wheel * is_over_scene / 5
        if turn.any():
            x, y, z = basis[:, 2]
            yaw = math.atan2(x, z) - turn[0] * _LOOK_SENSITIVITY
            pitch = np.clip(
                math.atan2(y, math.hypot(x, z)) + turn[1] * _LOOK_SENSITIVITY,
                -_MAX_PITCH,
                _MAX_PITCH,
            )
            back = math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)
            basis = geometry.basis_facing(np.array([back]))[0]
        if movement.any() or turn.any() or self._overrides.camera:
            self._set_pose(position + basis @ movement * self.speed, basis)

    def focus_on(self, view: Projection, box: Floats) -> None:
        """Move the camera, without turning it, so that a world-space box fills much of the view."""
        low, high = box.reshape(2, 3)
        radius = max(math.dist(low, high) / 2, 5 * view.camera.near)
        distance = 1.8 * radius / (view.camera.tan_y or 0.6)
        self._set_pose((low + high) / 2 - view.camera.forward * distance, view.camera.basis)

    def return_to_game_camera(self) -> None:
        """Return to the game's own camera."""
        self._overrides.camera = None

    def _set_pose(self, position: Floats, basis: Floats) -> None:
        self._overrides.camera = EditorCamera(position, basis, self.culls_for_player)


def _is_down(key: Key) -> int:
    """Return 1 if the key is down or was tapped within this frame, and otherwise 0."""
    return int(imgui.is_key_down(key) or imgui.is_key_pressed(key, repeat=False))
