"""The picture between the panels: what is marked in it, and what a click there selects."""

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
from engine.sandbox.gizmos import Gizmos
from engine.sandbox.probe import Probe
from engine.sandbox.projection import Projection
from engine.world.instances import Instanced

_MOST_MARKS, _MARK = 48, 7  # the nearest lights are marked, with this radius in points
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGES = [n for a in range(8) for bit in (1, 2, 4) if not a & bit for n in (a, a | bit)]
_FRUSTUM_DEPTH = 400  # near planes: a far plane is seldom in the picture


class Viewport:
    def __init__(self, state: EditorState, probe: Probe) -> None:
        self._state, self._probe = state, probe
        self.handles = Gizmos(state)

    def work(self, frame: Frame, view: Projection) -> None:
        state, io = self._state, imgui.get_io()
        if frame.player is not frame.camera:
            view.draw_lines(_frustum(frame)[_EDGES], theme.ICE, 1.5)
        lights, marks = self._mark_lights(view)
        if (box := self.box_of_selection(frame)) is not None:
            corners = np.take_along_axis(box.reshape(2, 3), _CORNERS, axis=0)
            view.draw_lines(corners[_EDGES], (*theme.AMBER[:3], 0.75))
        self._probe.mark(view)
        is_taken = self.handles.work(view) or io.want_capture_mouse
        if is_taken or not imgui.is_mouse_clicked(imgui.MouseButton.LEFT):
            return
        gaps = np.linalg.norm(marks - io.mouse_pos, axis=1)
        if state.tool == "probe":
            self._probe.picked = self.under_mouse(frame)
        elif len(gaps) and gaps.min() <= _MARK + 1:
            state.selected = int(state.scene.entities[lights[gaps.argmin()]])
        else:
            picked = self.under_mouse(frame)
            state.selected = picked and self._meant(int(state.scene.entities[picked.slot]))

    def under_mouse(self, frame: Frame) -> Picked | None:
        host = self._state.host
        (width, height), ratio = host.display.size, host.display.pixel_ratio
        x, y = (int(np.floor(along * ratio)) for along in self._state.pointer)
        is_inside = 0 <= x < width and 0 <= y < height
        return pick(host.renderer, frame, (width, height), x, y) if is_inside else None

    def box_of_selection(self, frame: Frame) -> Floats | None:
        """Round its meshes and those under it."""
        state = self._state
        slot = None if state.selected is None else state.scene.slot_of(state.selected)
        if slot is None:
            return None
        boxes, family = frame.instances.boxes, state.scene.family_of(slot)
        if not len(family := family[family < boxes.shape[1]]):  # it is newer than the frame
            return None
        box = geometry.enclosing(boxes[:, family]).ravel()
        return box + np.tile(frame.origin, 2) if (box[:3] <= box[3:]).all() else None

    def _meant(self, entity: int) -> int:
        """The first click on a model selects all of it, and the next the part."""
        scene, slot = self._state.scene, self._state.scene.slot_of(entity)
        root_slot = int(scene.nearest(np.array([slot]), Instanced)[0])
        if root_slot < 0:
            return entity
        root, selected = int(scene.entities[root_slot]), self._state.selected
        is_within = selected is not None and transform_of(root) in lineage(transform_of(selected))
        return entity if is_within else root

    def _mark_lights(self, view: Projection) -> tuple[Ints, Floats]:
        scene, canvas = self._state.scene, imgui.get_background_draw_list()
        slots = scene.slots_with(LightComponent)
        slots = slots[scene.rows(Transform)[slots] > 0]
        places = scene.matrices[slots, :, 3]
        marks = view.on_screen(places)
        is_seen = ((marks >= 0) & (marks <= imgui.get_io().display_size)).all(axis=1)
        nearest = np.flatnonzero(is_seen)[view.depths(places[is_seen]).argsort()[:_MOST_MARKS]]
        slots, marks = slots[nearest], marks[nearest]
        lights = scene.values(LightComponent, slots)
        for mark, color, is_on in zip(
            marks.tolist(), lights["color"], lights["enabled"], strict=True
        ):
            red, green, blue = color.tolist()
            if is_on:
                canvas.add_circle_filled(mark, _MARK - 3, theme.packed((red, green, blue, 1)))
                canvas.add_circle(mark, _MARK + 1, theme.packed((0, 0, 0, 0.5)))
            canvas.add_circle(mark, _MARK, theme.packed((red, green, blue, 1 if is_on else 0.3)))
        return slots, marks


def _frustum(frame: Frame) -> Floats:
    player = frame.player
    depths = np.where(_CORNERS[:, 2:], min(player.far, _FRUSTUM_DEPTH * player.near), player.near)
    half_view = depths * (player.tan_x, player.tan_y) + (player.half_x, player.half_y)
    local = np.hstack([(2 * _CORNERS[:, :2] - 1) * half_view, -depths])
    return np.asarray(local @ player.basis.T + player.position + frame.origin)
