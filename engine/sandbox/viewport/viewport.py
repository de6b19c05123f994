"""Runs the viewport for a frame: its camera, the marks over the scene, and the mouse."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from slimgui import imgui
from slimgui.imgui import MouseButton

from engine.components import Camera
from engine.extract.frame import Frame
from engine.maths.arrays import Floats
from engine.maths.camera_view import CameraView
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.light_debugger import LightDebugger
from engine.sandbox.painter import Painter
from engine.sandbox.placing.surfaces import Ray, Surfaces, on_ground
from engine.sandbox.viewport import selecting
from engine.sandbox.viewport.fly_camera import FlyCamera
from engine.sandbox.viewport.gizmos import Gizmos
from engine.sandbox.viewport.icons import Icons
from engine.sandbox.viewport.outline import draw_outline
from engine.sandbox.viewport.preview import Preview
from engine.sandbox.viewport.projection import CUBE_CORNERS, CUBE_EDGES, Area, Projection
from engine.sandbox.viewport.selected import Selected, box_of_meshes
from engine.sandbox.viewport.view_axes import show_view_axes
from engine.world import active_cameras
from engine.world.engine_owned import is_engine_owned

_FRUSTUM_DEPTH = 400  # times the near distance, because the far plane is seldom on screen
_CLICK_SLACK = 5  # points that the mouse may move between a press and its release
_FLYING_KEYS = [imgui.Key[f"KEY_{it}"] for it in "WASDQE"]


class _Press(NamedTuple):
    """Where the left button went down, and on which slot's mesh or icon."""

    point: tuple[float, float]
    slot: int | None
    is_box: bool = False


class Viewport:
    """Draws the editor's marks over the scene, and selects what is clicked or boxed."""

    view: Projection  # of the frame that is on screen
    _frame: Frame

    def __init__(self, state: EditorState, light_debugger: LightDebugger) -> None:
        self._state, self._light_debugger = state, light_debugger
        self.camera = FlyCamera(state.host.overrides, self._find_pivot)
        self.selected, self.surfaces = Selected(state), Surfaces(state)
        self.gizmos = Gizmos(state, self.selected, self.surfaces)
        self.icons, self.preview = Icons(state), Preview(state)
        self._press: _Press | None = None
        self._is_right_click = False

    def update(self, frame: Frame, area: Area, steady: Area, painter: Painter) -> None:
        """Run one frame. `area` is the part of the window that no panel covers.

        `steady` leaves out how long the status line is, so that the view's middle stays put.
        """
        host, view = self._state.host, Projection(frame, steady)
        self._frame, self.view = frame, view
        self.selected.update()
        self.camera.steer(frame, view)
        draw_outline(host.renderer, frame, self.selected, host.display.pixel_ratio)
        self._draw_frusta(frame)
        self.icons.draw(view, self.selected.slots)
        self._light_debugger.mark(view)
        self.preview.show(frame, area, painter)
        is_free = not (imgui.get_io().want_capture_mouse or self.camera.takes_left_button)
        is_free = is_free and not self._press
        is_taken = self.gizmos.update(view, is_free=is_free)
        is_taken |= show_view_axes(self.camera, view, area, is_free=is_free and not is_taken)
        self._follow_left_button(is_free=is_free and not is_taken)
        self._follow_right_button()
        if (
            self.gizmos.is_dragging
            and self.selected.slots[active_cameras.camera_slot(self._state.scene) or 0]
        ):
            self.camera.stay()  # or the view would move with what is dragged

    def ray_at(self, point: ArrayLike) -> Ray:
        """Return the ray along which to place something at a point of the window."""
        start, direction = self.view.ray(point)
        if not self.view.camera.is_orthographic:
            return start, direction
        if self.surfaces.hit((start, direction), self.surfaces.others_than(np.zeros(0, np.int64))):
            return start, direction
        if on_ground((start, direction), 0):
            return start, direction
        # From the side it meets nothing, so it turns down at the depth of the view's middle.
        start = start + direction * ((self.camera.target - start) @ direction)
        return np.maximum(start, (-np.inf, 0.01, -np.inf)), np.array([0.0, -1, 0])

    def ray_ahead(self) -> Ray:
        """Return the ray along which to place something in the middle of the view."""
        return self.ray_at(self.view.middle)

    def focus_on_selection(self) -> None:
        self.selected.update()
        if (box := self.selected.box(self._frame)) is not None:
            self.camera.focus_on(box)

    def focus_on_everything(self) -> None:
        box = box_of_meshes(self._frame, np.ones(len(self._state.scene), bool))
        self.camera.focus_on(np.array([[-2, 0, -2], [2, 0, 2]]) if box is None else box)

    def _find_pivot(self) -> Floats | None:
        """Return the selection's middle if that is in view, or else the surface straight ahead."""
        if (box := self.selected.box(self._frame)) is not None:
            middle: Floats = box.mean(axis=0)
            if self.view.holds(middle):
                return middle
        ray, among = self.view.ray(self.view.middle), self.surfaces.others_than(np.zeros(0, int))
        surface = self.surfaces.hit(ray, among) or on_ground(ray, 0)
        return surface.point if surface else None

    def _follow_left_button(self, *, is_free: bool) -> None:
        state, io = self._state, imgui.get_io()
        if is_free and imgui.is_mouse_clicked(MouseButton.LEFT):
            if state.tool == "why_dark":
                self._light_debugger.picked = selecting.surface_at_pointer(state, self._frame)
            else:
                self._press = _Press(io.mouse_pos, self._slot_at_pointer())
        if not (press := self._press):
            return
        corners = np.array([press.point, io.mouse_pos])
        is_held, extends = imgui.is_mouse_down(MouseButton.LEFT), io.key_shift or io.key_ctrl
        if not press.is_box and np.abs(corners[1] - corners[0]).max() > _CLICK_SLACK:
            is_on_selection = press.slot is not None and self.selected.slots[press.slot]
            if is_held and is_on_selection and not extends and self.gizmos.grab(press.point):
                self._press = None
                return
            self._press = press = press._replace(is_box=True)
        if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            self._press = None
        elif not is_held:
            self._press = None
            if press.is_box:
                self._select_box(corners)
            else:
                self._select_slot(press.slot, extends=extends)
        elif press.is_box:
            low, high = (tuple(it.tolist()) for it in (corners.min(axis=0), corners.max(axis=0)))
            draw_list = imgui.get_background_draw_list()
            draw_list.add_rect_filled(low, high, theme.packed(theme.ACCENT, 0.12))
            draw_list.add_rect(low, high, theme.packed(theme.ACCENT))

    def _follow_right_button(self) -> None:
        """Open the context menu at a right click that neither looked nor flew."""
        state, io = self._state, imgui.get_io()
        if imgui.is_mouse_clicked(MouseButton.RIGHT):
            self._is_right_click = not (
                io.want_capture_mouse or imgui.is_mouse_down(MouseButton.LEFT)
            )
        has_flown = io.mouse_wheel or any(map(imgui.is_key_down, _FLYING_KEYS))
        if has_flown or imgui.is_mouse_dragging(MouseButton.RIGHT):
            self._is_right_click = False
        if self._is_right_click and imgui.is_mouse_released(MouseButton.RIGHT):
            self._is_right_click, state.context_menu_in = False, "viewport"
            slot = self._slot_at_pointer()
            if slot is not None and not self.selected.slots[slot]:
                state.selected = selecting.entity_for_click(state, slot, goes_inside=False)

    def _slot_at_pointer(self) -> int | None:
        point = imgui.get_mouse_pos()
        return selecting.slot_at_pointer(self._state, self._frame, self.icons, point)

    def _select_slot(self, slot: int | None, *, extends: bool) -> None:
        state = self._state
        if slot is None or not state.scene.entities[slot]:
            if not extends:
                state.selected = None
        elif extends:
            state.selection.toggle(selecting.entity_for_click(state, slot, goes_inside=False))
        else:
            is_alone = len(state.selection) == 1
            state.selected = selecting.entity_for_click(state, slot, goes_inside=is_alone)

    def _select_box(self, corners: Floats) -> None:
        io, selection = imgui.get_io(), self._state.selection
        found = selecting.entities_in_box(self._state, self._frame, self.view, self.icons, corners)
        (selection.remove if io.key_ctrl else selection.add if io.key_shift else selection.set)(
            found
        )

    def _draw_frusta(self, frame: Frame) -> None:
        """Draw a selected camera's frustum, and the player's once the view has left it."""
        scene, player = self._state.scene, frame.player
        cameras = [it.camera for it in frame.views if it.key and it.entity == self._state.selected]
        if (
            player is not frame.main.camera
            and (slot := active_cameras.camera_slot(scene)) is not None
        ):
            if self.camera.culls_for_player:
                self._draw_frustum(player, player.near, _FRUSTUM_DEPTH * player.near)
            elif not is_engine_owned(int(scene.entities[slot]), Camera):
                cameras.append(player)
        for camera in cameras:
            if self.view.depths(position := camera.position + frame.origin) > 2 * camera.near:
                self._draw_frustum(camera, 0, 60 * self.view.metres_per_point(position))

    def _draw_frustum(self, camera: CameraView, near: float, far: float) -> None:
        depths = np.where(CUBE_CORNERS[:, 2:], min(far, camera.far), near)
        half_extents = depths * (camera.tan_x, camera.tan_y) + (camera.half_x, camera.half_y)
        local = np.hstack([(2 * CUBE_CORNERS[:, :2] - 1) * half_extents, -depths])
        corners = local @ camera.basis.T + camera.position + self._frame.origin
        self.view.draw_lines(corners[CUBE_EDGES], theme.GUIDE, 1.5)
