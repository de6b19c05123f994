"""The sandbox's free camera. It is not an entity, so neither a save nor the game sees it."""

import math
from collections.abc import Callable

import numpy as np
from slimgui import imgui
from slimgui.imgui import Key, MouseButton

from engine.core.editor_overrides import EditorCamera, EditorOverrides
from engine.extract.cameras import EDITOR_TAN_Y
from engine.extract.frame import Frame
from engine.maths import geometry
from engine.maths.arrays import Floats
from engine.sandbox.viewport.projection import Projection

# The direction from the scene to the camera, in each view along an axis. Opposites are neighbours.
AXIS_VIEWS = {
    "Right": (1, 0, 0),
    "Left": (-1, 0, 0),
    "Top": (0, 1, 0),
    "Bottom": (0, -1, 0),
    "Front": (0, 0, 1),
    "Back": (0, 0, -1),
}

_FIRST_EYE = np.array([5.0, 10, 8])  # high enough to see the floor of a room
FIRST_VIEW = EditorCamera(
    _FIRST_EYE, geometry.basis_facing(_FIRST_EYE[None] / np.linalg.norm(_FIRST_EYE))[0], False
)

_LOOK, _ORBIT = math.radians(0.2), math.radians(0.35)  # for each point that the mouse moves
_MAX_PITCH = math.radians(89)
_POINTS_A_NOTCH = 40  # how far a drag goes, to do what one notch of the wheel does
_ZOOM_A_NOTCH = 0.85
_AXES = ((Key.KEY_D, Key.KEY_A), (Key.KEY_E, Key.KEY_Q), (Key.KEY_S, Key.KEY_W))  # right, up, back


class FlyCamera:
    """Flies the editor's camera, and orbits, pans and zooms it about a pivot.

    `find_pivot` returns the point that is of most interest in the view, if there is one.
    """

    def __init__(self, overrides: EditorOverrides, find_pivot: Callable[[], Floats | None]) -> None:
        self._overrides, self._find_pivot = overrides, find_pivot
        self.speed, self.culls_for_player = 4.0, False
        self._distance = 6.0  # along the view, to the last pivot
        self._is_looking = self._leaves_orthographic = False
        self._drag: tuple[MouseButton, Floats] | None = None  # with its pivot
        self._pose = EditorCamera(np.zeros(3), np.eye(3), culls_for_player=False)
        self._tan_y, self._near = EDITOR_TAN_Y, 0.1
        self._middle_offset, self._clear_radius = np.zeros(2), 1.0  # see Projection

    @property
    def takes_left_button(self) -> bool:
        """Whether the left button is standing in for the middle one."""
        return bool(self._drag and self._drag[0] == MouseButton.LEFT)

    def steer(self, frame: Frame, view: Projection) -> None:
        """Move and turn the camera by this frame's input."""
        io, player = imgui.get_io(), frame.player
        self._tan_y, self._near = player.tan_y or EDITOR_TAN_Y, player.near
        self._pose = start = self._overrides.camera or EditorCamera(
            view.position, view.camera.basis, False, 2 * view.camera.half_y
        )
        self._middle_offset, self._clear_radius = view.middle_offset, view.clear_radius
        if start is FIRST_VIEW:  # the panels' sizes were not known when it was chosen
            self._distance = math.hypot(*_FIRST_EYE)
            self._aim(np.zeros(3), start.basis, is_orthographic=False)
        if start.height:
            self._distance = start.height / 2 / self._tan_y
        self._fly(is_over_scene=not io.want_capture_mouse)
        self._follow_drag(view, is_over_scene=not io.want_capture_mouse)
        if not (io.want_capture_mouse or self._is_looking):
            self._follow_wheel(view)
        if self._pose is not start or self._overrides.camera:
            if self._pose.height:
                self._pose = self._pose._replace(reach=self._reach_for(frame))
            self.stay()

    def begin_drag(self, button: MouseButton) -> None:
        """Orbit while this button is held, or with Shift pan, or with Ctrl zoom."""
        self._drag = button, self._pivot()
        self.stay()

    def stay(self) -> None:
        """Keep the view where it is, whatever becomes of the game's camera."""
        pose = self._pose
        self._pose = self._overrides.camera = pose._replace(
            culls_for_player=self.culls_for_player, reach=pose.reach or 512
        )

    def return_to_game_camera(self) -> None:
        """Return to the game's own camera."""
        self._overrides.camera = None

    @property
    def eye(self) -> Floats:
        """Where the camera is. An orthographic one also sees what is behind that."""
        return self._pose.position

    @property
    def target(self) -> Floats:
        """The point in the middle of the view, as far off as the last pivot."""
        return np.asarray(self._pose.position + self._to_middle(self._pose.basis))

    @property
    def axis_view(self) -> str | None:
        """The name of the view along an axis that the camera has, if any."""
        back = self._pose.basis[:, 2]
        return next((name for name, it in AXIS_VIEWS.items() if back @ it > 1 - 1e-9), None)

    def focus_on(self, box: Floats) -> None:
        """Move the camera, without turning it, so that a world-space box fills much of the view."""
        low, high = box.reshape(2, 3)
        radius = max(math.dist(low, high) / 2, 5 * self._near)
        self._distance = 1.3 * radius / (self._tan_y * self._clear_radius)
        self._aim((low + high) / 2, self._pose.basis, is_orthographic=bool(self._pose.height))

    def look_along_axis(self, name: str) -> None:
        """Take one of `AXIS_VIEWS`, orthographic. If the camera has it, take its opposite."""
        if name == self.axis_view and self._pose.height:
            name = list(AXIS_VIEWS)[list(AXIS_VIEWS).index(name) ^ 1]
        back = np.array(AXIS_VIEWS[name], float)
        up = np.array([0, 0, -back[1]] if back[1] else [0.0, 1, 0])
        self._leaves_orthographic |= not self._pose.height
        pivot = self._pivot()
        self._aim(pivot, np.column_stack([np.cross(up, back), up, back]), is_orthographic=True)

    def toggle_projection(self) -> None:
        """Switch between perspective and an orthographic view, at the pivot's size."""
        self._leaves_orthographic = False
        self._pivot()
        self._aim(self.target, self._pose.basis, is_orthographic=not self._pose.height)

    def _aim(self, target: Floats, basis: Floats, *, is_orthographic: bool) -> None:
        height = 2 * self._distance * self._tan_y * is_orthographic
        position = target - self._to_middle(basis)
        self._pose = self._pose._replace(position=position, basis=basis, height=height)
        self.stay()

    def _to_middle(self, basis: Floats) -> Floats:
        """Return the way from the camera to `target`, which is in the middle between the panels."""
        return np.asarray(basis @ np.append(self._middle_offset * self._tan_y, -1) * self._distance)

    def _pivot(self) -> Floats:
        """Return the point to turn and zoom about, and take its depth as the distance."""
        pose, pivot = self._pose, self._find_pivot()
        if pivot is None:
            return self.target
        depth = float((pose.position - pivot) @ pose.basis[:, 2])
        if pose.height:  # sliding along its axis changes nothing that it shows
            position = pose.position + pose.basis[:, 2] * (self._distance - depth)
            self._pose = pose._replace(position=position)
        else:
            self._distance = max(depth, self._near)
        return pivot

    def _fly(self, *, is_over_scene: bool) -> None:
        io = imgui.get_io()
        self._is_looking &= imgui.is_mouse_down(MouseButton.RIGHT)
        if self._is_looking and any(io.mouse_delta) and imgui.is_mouse_dragging(MouseButton.RIGHT):
            self._turn(self._pose.position, np.multiply(io.mouse_delta, _LOOK))
        if self._is_looking and io.mouse_wheel:
            self.speed = float(np.clip(self.speed / _ZOOM_A_NOTCH**io.mouse_wheel, 0.01, 1e4))
        self._is_looking |= is_over_scene and imgui.is_mouse_clicked(MouseButton.RIGHT)
        if io.want_capture_keyboard or io.key_ctrl:
            return
        right, up, back = (_is_down(positive) - _is_down(negative) for positive, negative in _AXES)
        if right or up or back:
            pose, seconds = self._pose, io.delta_time * (4 if io.key_shift else 1)
            way = np.array([right, up - back, 0] if pose.height else [right, up, back])
            shift = pose.basis @ way * seconds * (pose.height / 2 or self.speed)
            self._pose = pose._replace(position=pose.position + shift)

    def _follow_drag(self, view: Projection, *, is_over_scene: bool) -> None:
        io = imgui.get_io()
        if self._drag and not imgui.is_mouse_down(self._drag[0]):
            self._drag = None
        if self._drag and any(io.mouse_delta) and imgui.is_mouse_dragging(self._drag[0], 3):
            pivot, motion = self._drag[1], np.array(io.mouse_delta)
            if io.key_shift:
                self._pan(view, motion)
            elif io.key_ctrl:
                self._zoom(pivot, -motion[1] / _POINTS_A_NOTCH)
            else:
                self._turn(pivot, motion * _ORBIT)
        elif is_over_scene and imgui.is_mouse_clicked(MouseButton.MIDDLE):
            self.begin_drag(MouseButton.MIDDLE)
        elif is_over_scene and io.key_alt and imgui.is_mouse_clicked(MouseButton.LEFT):
            self.begin_drag(MouseButton.LEFT)

    def _follow_wheel(self, view: Projection) -> None:
        """Zoom. With Shift or Alt, two fingers on a trackpad pan or orbit."""
        io = imgui.get_io()
        notches = np.array([io.mouse_wheel_h, io.mouse_wheel])
        if not notches.any():
            return
        pivot = self._pivot()
        if io.key_shift:
            self._pan(view, notches * _POINTS_A_NOTCH)
        elif io.key_alt:
            self._turn(pivot, notches * _POINTS_A_NOTCH * _ORBIT)
        else:
            self._zoom(pivot, notches[1])

    def _pan(self, view: Projection, points: Floats) -> None:
        metres = 2 * self._distance * self._tan_y / view.height
        shift = self._pose.basis[:, :2] @ (points * (-metres, metres))
        self._pose = self._pose._replace(position=self._pose.position + shift)

    def _zoom(self, pivot: Floats, notches: float) -> None:
        pose, least = self._pose, min(2 * self._near, self._distance)
        distance = min(max(self._distance * _ZOOM_A_NOTCH**notches, least), 1e6)
        factor, self._distance = distance / self._distance, distance
        position = pivot + (pose.position - pivot) * factor
        self._pose = pose._replace(position=position, height=pose.height * factor)

    def _turn(self, pivot: Floats, angles: Floats) -> None:
        """Swing the camera round a point, by a yaw and a pitch. It ends up level."""
        pose = self._pose
        (x, y, z), right = pose.basis[:, 2], pose.basis[:, 0]
        yaw = (math.atan2(x, z) if abs(y) < 0.9999 else math.atan2(-right[2], right[0])) - angles[0]
        pitch = np.clip(math.atan2(y, math.hypot(x, z)) + angles[1], -_MAX_PITCH, _MAX_PITCH)
        back = math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)
        basis = geometry.basis_facing(np.array([back]))[0]
        position = pivot + basis @ pose.basis.T @ (pose.position - pivot)
        height = 0 if self._leaves_orthographic else pose.height
        self._pose = pose._replace(position=position, basis=basis, height=height)
        self._leaves_orthographic = False

    def _reach_for(self, frame: Frame) -> float:
        """Return a depth that spans the scene. It doubles and halves, so it seldom changes."""
        pose, boxes = self._pose, frame.instances.boxes
        here, reach = (pose.position - frame.origin) @ pose.basis[:, 2], 2 * self._distance
        if boxes.size:
            least, most = geometry.span_along(pose.basis[:, 2], boxes)
            reach = max(reach, most - here, here - least)
        return float(2 ** math.ceil(math.log2(max(1.1 * reach, 64))))


def _is_down(key: Key) -> int:
    """Return 1 if the key is down or was tapped within this frame, and otherwise 0."""
    return int(imgui.is_key_down(key) or imgui.is_key_pressed(key, repeat=False))
