"""The inspector's rows for several entities: they show what is mixed, and set it on all."""

import functools
from typing import Any

import numpy as np
from slimgui import imgui

from engine.components import COMPONENTS, Material, Record, Transform
from engine.components.fields import Choice, Flag, Limited, LiveVector, Numbers, Pair, Size
from engine.components.record import Field, fields_of
from engine.core.limits import LARGEST
from engine.maths.arrays import Mask
from engine.sandbox import theme, widgets
from engine.sandbox.document_edit import engine_class
from engine.sandbox.edits import is_frozen, read
from engine.sandbox.euler import euler_angles, quaternions_of
from engine.sandbox.mixed_values import MixedValues
from engine.world.journal import component_of

_MIXED = "mixed"
_OF_NUMBERS = (Choice, Flag, Limited, Numbers, Pair, Size)  # whose cells are all that they hold


class MultiEdit(MixedValues):
    """Draws a field's widget with the active entity's value, and gives a change to all."""

    def show_field(self, component: Any, name: str, *, is_reset: bool) -> None:
        is_engines = isinstance(component, COMPONENTS)
        kind = engine_class(type(component)) if is_engines else type(component)
        field = fields_of(component).get(name) if isinstance(component, Record) else None
        value, mixed = read(component, name), self.mixed(kind, name)
        is_rotation = field is fields_of(Transform)["rotation"]
        if field and is_reset:
            self._assign(kind, field, name, field.default)
        elif is_engines and (is_rotation or isinstance(field, LiveVector)):
            shown = euler_angles(np.array([value]))[0].round(3) + 0.0 if is_rotation else value
            if edited := _three_numbers(list(shown), mixed, 0.5 if is_rotation else 0.01):
                cells = self.cells(kind, name)
                parts = euler_angles(cells) if is_rotation else cells
                parts[:, edited[0]] = edited[1]
                cells = quaternions_of(parts) if is_rotation else parts
                self._state.edits.write(self._entities, kind, name, cells)
                self.forget(kind, name)
        else:
            imgui.begin_group()
            new = widgets.for_field(field, value) if field else widgets.for_value(value)
            imgui.end_group()
            if mixed.any():
                _cover_as_mixed()
                new = value if new is widgets.UNCHANGED and _is_confirmed() else new
            if new is not widgets.UNCHANGED:
                self._assign(kind, field, name, new)

    def with_shader_of(self, material: Material) -> list[Material]:
        """Return the selection's materials that have the same shader as one of them."""
        found = {id(it): it for it in self._components(Material) if it.shader == material.shader}
        return list(found.values())

    def _assign(self, kind: type, field: Field[Any, Any] | None, name: str, value: Any) -> None:
        edits = self._state.edits
        self.forget(kind, name)
        if kind in COMPONENTS and isinstance(field, _OF_NUMBERS):
            setattr(kind(), name, value)  # which raises the field's own refusal
            edits.write(self._entities, kind, name, field.encode(value))
        else:
            assign = functools.partial(self._assign_each, kind, name, value)
            self._state.progress.run("Changing", len(self._entities), assign, can_cancel=False)

    def _assign_each(self, kind: type, name: str, value: Any) -> None:
        edits, components = self._state.edits, self._components(kind)
        self.forget(kind, name)
        if kind is Material and name == "shader":
            with edits.history.group("Material.shader"):
                for material in components:
                    edits.assign_shader(material, value)
        elif is_frozen(components[0]):
            for entity, component in zip(self._entities.tolist(), components, strict=True):
                edits.assign_frozen(entity, component, name, value)
        else:
            edits.assign_all(components, name, value)

    def _components(self, kind: type) -> list[Any]:
        return [component_of(entity, kind) for entity in self._entities.tolist()]


def _three_numbers(values: list[float], mixed: Mask, speed: float) -> tuple[int, float] | None:
    """Draw a vector's numbers, and return the index and the value of one that was edited."""
    gap, edited = imgui.get_style().item_inner_spacing[0], None
    width = (imgui.get_content_region_avail()[0] - 2 * gap) / 3
    for index, value in enumerate(values):
        if index:
            imgui.same_line(spacing=gap)
        imgui.set_next_item_width(width)
        flags = imgui.SliderFlags.NO_ROUND_TO_FORMAT | imgui.SliderFlags.ALWAYS_CLAMP
        changed, new = imgui.drag_float(
            f"##{'xyz'[index]}", value, speed, -LARGEST, LARGEST, "%.4g", flags
        )
        if mixed[index]:
            _cover_as_mixed()
        if changed or (mixed[index] and _is_confirmed()):
            edited = index, float(str(np.float32(new))) if changed else value
    return edited


def _is_confirmed() -> bool:
    """Return whether Enter was pressed in the last widget, which then reports no change."""
    return imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.KEY_ENTER)


def _cover_as_mixed() -> None:
    """Write over the last widget that its values differ, unless it is in use."""
    if imgui.is_item_active():
        return
    (left, top), (right, bottom) = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    draw_list, (width, height) = imgui.get_window_draw_list(), imgui.calc_text_size(_MIXED)
    fill = imgui.Col.FRAME_BG_HOVERED if imgui.is_item_hovered() else imgui.Col.FRAME_BG
    draw_list.add_rect_filled((left, top), (right, bottom), imgui.get_color_u32(fill), 3)
    if right - left < width:  # a checkbox, which gets a dash
        middle, color = (top + bottom) / 2, theme.packed(theme.ACCENT)
        draw_list.add_line((left + 5, middle), (right - 5, middle), color, 2)
    else:
        corner = (left + right - width) / 2, (top + bottom - height) / 2
        draw_list.add_text(corner, theme.packed(theme.DISABLED), _MIXED)
