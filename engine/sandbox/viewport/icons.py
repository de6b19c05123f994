"""The icons by which lights, cameras and other things with no mesh are seen and picked."""

import math

import numpy as np
from slimgui import imgui

from engine.components import (
    Camera,
    Character,
    Collider,
    Joint,
    LightComponent,
    MeshRef,
    Particles,
    Sound,
    Transform,
)
from engine.hud.tree import KINDS as WIDGETS
from engine.maths import geometry
from engine.maths.arrays import Floats, Ints, Mask, unit
from engine.sandbox import grouping, theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.viewport.projection import CUBE_CORNERS, CUBE_EDGES, Projection
from engine.world.engine_owned import is_engine_owned

MOST_ICONS, MOST_DOTS = 64, 2000  # the nearest have icons, and the next nearest have dots
_RADIUS, _DOT_RADIUS = 11, 2.5  # points
_PARENT = (Transform, "parent")
_PLAIN, _SHADE = (0.9, 0.92, 0.96, 1.0), (0.04, 0.05, 0.07, 0.72)

Stroke = list[tuple[float, float]]  # a polyline, in points from the icon's middle


def _arc(radius: float, start: float = 0, end: float = 360, x: float = 0, y: float = 0) -> Stroke:
    angles = np.radians(np.linspace(start, end, 13)).tolist()
    return [(x + radius * math.cos(it), y + radius * math.sin(it)) for it in angles]


def _rays(inner: float, outer: float, count: int) -> list[Stroke]:
    ways = [(math.cos(it), math.sin(it)) for it in np.arange(count) * math.tau / count]
    return [[(inner * x, inner * y), (outer * x, outer * y)] for x, y in ways]


_GLYPHS: dict[str, list[Stroke]] = {
    "point": [[(-2, 4), *_arc(4.5, 130, 410, y=-2), (2, 4), (-2, 4)], [(-1.5, 6.5), (1.5, 6.5)]],
    "spot": [
        [(-2, -6), (2, -6), (5, 1), (-5, 1), (-2, -6)],
        *([(x, 3.5), (1.5 * x, 7)] for x in (-3, 0, 3)),
    ],
    "directional": [_arc(3), *_rays(5, 7.5, 8)],
    "camera": [
        [(-7, -4), (2, -4), (2, 4), (-7, 4), (-7, -4)],
        [(2, -1), (7, -4), (7, 4), (2, 1)],
    ],
    "character": [_arc(2.5, y=-4), _arc(5.5, 180, 360, y=6)],
    "sound": [
        [(-6, -2), (-3, -2), (1, -6), (1, 6), (-3, 2), (-6, 2), (-6, -2)],
        _arc(6, -45, 45, x=0.5),
    ],
    "particles": [_arc(1.2, x=x, y=y) for x, y in [(0, 5), (-3, 0), (3, -1), (-5, -5), (1, -6)]],
    "collider": [[(-5, -5), (5, -5), (5, 5), (-5, 5), (-5, -5)], [(-5, 5), (5, -5)]],
    "joint": [_arc(2.5), [(-6, 5), (-2, 1.7)], [(2, 1.7), (6, 5)]],
    "empty": [[(-6, 0), (6, 0)], [(0, -6), (0, 6)]],
}
# In the order in which they decide the glyph of an entity that has several.
_GLYPH_OF = {
    Camera: "camera",
    Character: "character",
    Particles: "particles",
    Sound: "sound",
    Collider: "collider",
    Joint: "joint",
}


class Icons:
    """Draws the nearest icons in view. `slots` has every entity that may have one."""

    def __init__(self, state: EditorState) -> None:
        self._state, self._follower = state, state.scene.follow(_PARENT)
        self.are_shown = True
        self.slots: Ints = np.zeros(0, np.intp)
        self._hidden: object = None
        self._drawn: Ints = self.slots
        self._places: Floats = np.zeros((0, 2))
        self._radii: Floats = np.zeros(0)  # within which a click takes each

    def draw(self, view: Projection, selected: Mask) -> None:
        scene = self._state.scene
        self._update_slots()
        slots = self.slots if self.are_shown else self.slots[:0]
        positions = scene.matrices[:, :, 3].take(slots, axis=0)
        in_view = np.flatnonzero(view.holds(positions))
        depths = view.depths(positions[in_view])
        if len(in_view) > (most := MOST_ICONS + MOST_DOTS):
            nearest = depths.argpartition(most)[:most]
            in_view, depths = in_view[nearest], depths[nearest]
        in_view = in_view[(-depths).argsort()]  # the nearest goes on top
        self._drawn, self._places = slots[in_view], view.on_screen(positions[in_view])
        dots = max(len(in_view) - MOST_ICONS, 0)
        _draw_dots(self._places[:dots], selected[self._drawn[:dots]])
        self._radii = np.where(np.arange(len(in_view)) < dots, 2 * _DOT_RADIUS, _RADIUS)
        icons = self._drawn[dots:].tolist(), self._places[dots:].tolist()
        for slot, place in zip(*icons, strict=True):
            self._draw_shape(view, slot, is_selected=selected[slot])
            _draw_icon(place, *self._look_of(slot), is_selected=selected[slot])

    def slot_at(self, point: tuple[float, float], among: Mask) -> int | None:
        """Return the slot whose icon was last drawn at a point of the window, if any."""
        distances = np.linalg.norm(self._places - point, axis=1)
        hit = np.flatnonzero((distances <= self._radii) & among[self._drawn])[::-1]
        return int(self._drawn[hit[distances[hit].argmin()]]) if len(hit) else None

    def _update_slots(self) -> None:
        state, scene, changes = self._state, self._state.scene, self._follower.take()
        is_same = state.hidden.entities is self._hidden and not changes.reset
        if is_same and (
            changes.only_moves
            or not (changes.added | changes.removed | changes.written[_PARENT]).any()
        ):
            return
        self._hidden = state.hidden.entities
        # Of the entities with children, only those that do something themselves have one.
        has_icon = (scene.rows(MeshRef) == 0) & ~grouping.under_models(scene)
        has_icon &= ~grouping.groups(scene)
        for kind in WIDGETS:
            has_icon[scene.slots_with(kind)] = False
        has_icon[scene.slots_with(LightComponent)] = True
        for slot in scene.slots_with(Camera).tolist():
            has_icon[slot] = not is_engine_owned(int(scene.entities[slot]), Camera)
        has_icon &= (scene.rows(Transform) > 0) & ~state.hidden.family_mask()
        self.slots = np.flatnonzero(has_icon)

    def _look_of(self, slot: int) -> tuple[str, theme.Rgba]:
        scene = self._state.scene
        if scene.rows(LightComponent)[slot] and (light := scene.component(slot, LightComponent)):
            red, green, blue = (0.25 + 0.75 * it for it in light.color)
            return light.kind, (red, green, blue, 1 if light.enabled else 0.35)
        glyphs = (glyph for kind, glyph in _GLYPH_OF.items() if scene.rows(kind)[slot])
        return next(glyphs, "empty"), _PLAIN

    def _draw_shape(self, view: Projection, slot: int, *, is_selected: bool) -> None:
        """Draw the box of a trigger or of a selected collider, or the way that a sun shines."""
        scene = self._state.scene
        color, matrix = theme.ACCENT if is_selected else theme.TRIGGER, scene.matrices[slot]
        collider = scene.component(slot, Collider) if scene.rows(Collider)[slot] else None
        if collider and collider.size and (collider.trigger or is_selected):
            local = (CUBE_CORNERS - 0.5) * collider.size + collider.offset
            view.draw_lines(geometry.transform_points(matrix, local)[CUBE_EDGES], color)
        light = scene.component(slot, LightComponent) if is_selected else None
        if light and light.kind == "directional":
            way = unit(-matrix[:, 2], (0, -1, 0)) * 160 * view.metres_per_point(matrix[:, 3])
            view.draw_lines([matrix[:, 3], matrix[:, 3] + way], theme.GUIDE)


def _draw_dots(places: Floats, selected: Mask) -> None:
    draw_list = imgui.get_background_draw_list()
    inks = theme.packed(_PLAIN, 0.7), theme.packed(theme.ACCENT)
    for place, is_selected in zip(places.tolist(), selected.tolist(), strict=True):
        draw_list.add_circle_filled(place, _DOT_RADIUS, inks[is_selected], 6)


def _draw_icon(place: list[float], glyph: str, color: theme.Rgba, *, is_selected: bool) -> None:
    draw_list, (x, y), ink = imgui.get_background_draw_list(), place, theme.packed(color)
    draw_list.add_circle_filled((x, y), _RADIUS, theme.packed(_SHADE))
    if is_selected:
        draw_list.add_circle((x, y), _RADIUS + 1, theme.packed(theme.ACCENT), thickness=2)
    for stroke in _GLYPHS[glyph]:
        points = [(x + across, y + down) for across, down in stroke]
        draw_list.add_polyline(points, ink, imgui.DrawFlags.NONE, 1.3)
