"""The 3D view between the panels: light icons, the selection's box, and picking by click."""

import itertools

import numpy as np
from slimgui import imgui

from engine.components import LightComponent, Transform
from engine.components.transform import lineage, transform_of
from engine.extract.frame import Frame
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints
from engine.render.picking import Picked, pick
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.light_debugger import LightDebugger
from engine.sandbox.viewport.gizmos import Gizmos
from engine.sandbox.viewport.projection import Projection
from engine.world.instances import Instanced

_MAX_ICONS = 48  # only the nearest lights get one
_ICON_RADIUS = 7  # points
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGES = [n for a in range(8) for bit in (1, 2, 4) if not a & bit for n in (a, a | bit)]
_FRUSTUM_DEPTH = 400  # times the near distance, because the far plane is seldom on screen


class Viewport:
    """Draws the editor's marks over the scene, and selects what is clicked."""

    def __init__(self, state: EditorState, light_debugger: LightDebugger) -> None:
        self._state, self._light_debugger = state, light_debugger
        self.gizmos = Gizmos(state)

    def update(self, frame: Frame, view: Projection) -> None:
        """Draw the icons and the gizmos, then handle a click that no gizmo or panel took."""
        state, io = self._state, imgui.get_io()
        if frame.player is not frame.main.camera:
            view.draw_lines(_frustum(frame)[_EDGES], theme.GUIDE, 1.5)
        lights, icons = self._draw_light_icons(view)
        if (box := self.box_of_selection(frame)) is not None:
            corners = np.take_along_axis(box.reshape(2, 3), _CORNERS, axis=0)
            view.draw_lines(corners[_EDGES], (*theme.ACCENT[:3], 0.75))
        self._light_debugger.mark(view)
        is_taken = self.gizmos.update(view) or io.want_capture_mouse
        if is_taken or not imgui.is_mouse_clicked(imgui.MouseButton.LEFT):
            return
        distances = np.linalg.norm(icons - io.mouse_pos, axis=1)
        if state.tool == "why_dark":
            self._light_debugger.picked = self.under_mouse(frame)
        elif len(distances) and distances.min() <= _ICON_RADIUS + 1:
            state.selected = int(state.scene.entities[lights[distances.argmin()]])
        else:
            picked = self.under_mouse(frame)
            state.selected = picked and self._entity_to_select(
                int(state.scene.entities[picked.slot])
            )

    def under_mouse(self, frame: Frame) -> Picked | None:
        """Return the surface under the mouse, or None."""
        host = self._state.host
        x, y = (int(np.floor(along * host.display.pixel_ratio)) for along in self._state.pointer)
        return pick(host.renderer, frame, x, y)

    def box_of_selection(self, frame: Frame) -> Floats | None:
        """Return the world-space box round the meshes of the selection and its descendants.

        It is six numbers, the minimum corner and then the maximum, or None if there is no mesh.
        """
        state = self._state
        slot = None if state.selected is None else state.scene.slot_of(state.selected)
        if slot is None:
            return None
        boxes, family = frame.instances.boxes, state.scene.family_of(slot)
        if not len(family := family[family < boxes.shape[1]]):  # spawned since the frame
            return None
        box = geometry.enclosing_box(boxes[:, family]).ravel()
        return box + np.tile(frame.origin, 2) if (box[:3] <= box[3:]).all() else None

    def _entity_to_select(self, entity: int) -> int:
        """Return what to select: a model's root at the first click, and its part at the next."""
        scene, slot = self._state.scene, self._state.scene.slot_of(entity)
        root_slot = int(scene.nearest(np.array([slot]), Instanced)[0])
        if root_slot < 0:
            return entity
        root, selected = int(scene.entities[root_slot]), self._state.selected
        is_within = selected is not None and transform_of(root) in lineage(transform_of(selected))
        return entity if is_within else root

    def _draw_light_icons(self, view: Projection) -> tuple[Ints, Floats]:
        """Draw an icon at each of the nearest lights. Return their slots and window positions."""
        scene, draw_list = self._state.scene, imgui.get_background_draw_list()
        slots = scene.slots_with(LightComponent)
        slots = slots[scene.rows(Transform)[slots] > 0]
        positions = scene.matrices[slots, :, 3]
        icons = view.on_screen(positions)
        is_on_screen = ((icons >= 0) & (icons <= imgui.get_io().display_size)).all(axis=1)
        nearest = np.flatnonzero(is_on_screen)[
            view.depths(positions[is_on_screen]).argsort()[:_MAX_ICONS]
        ]
        slots, icons = slots[nearest], icons[nearest]
        lights = scene.values(LightComponent, slots)
        for icon, color, is_on in zip(
            icons.tolist(), lights["color"], lights["enabled"], strict=True
        ):
            red, green, blue = color.tolist()
            if is_on:
                draw_list.add_circle_filled(
                    icon, _ICON_RADIUS - 3, theme.packed((red, green, blue, 1))
                )
                draw_list.add_circle(icon, _ICON_RADIUS + 1, theme.packed((0, 0, 0, 0.5)))
            draw_list.add_circle(
                icon, _ICON_RADIUS, theme.packed((red, green, blue, 1 if is_on else 0.3))
            )
        return slots, icons


def _frustum(frame: Frame) -> Floats:
    """Return the eight world-space corners of the game camera's frustum, cut short."""
    player = frame.player
    depths = np.where(_CORNERS[:, 2:], min(player.far, _FRUSTUM_DEPTH * player.near), player.near)
    half_extents = depths * (player.tan_x, player.tan_y) + (player.half_x, player.half_y)
    local = np.hstack([(2 * _CORNERS[:, :2] - 1) * half_extents, -depths])
    return np.asarray(local @ player.basis.T + player.position + frame.origin)
