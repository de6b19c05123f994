"""The inspector's widgets for a shader's uniforms. Each returns the new value or `UNCHANGED`."""

import re
from typing import Any

from slimgui import imgui

from engine.components import Material
from engine.components.record import fields_of
from engine.resources.glsl.types import NUMERIC_TYPES
from engine.resources.glsl.uniforms import Numbers, Uniform
from engine.sandbox import widgets
from engine.sandbox.widgets import UNCHANGED

_COLOR_NAME = re.compile(r"(?i)colou?r|tint")
_MOST_ROWS_SHOWN = 4  # a longer array is folded away


def for_uniform(uniform: Uniform, value: Any) -> Any:
    """Draw the widget for a uniform's type. A vector that is named as a colour gets a picker."""
    if uniform.is_sampler:
        return widgets.for_field(fields_of(Material)["color_map"], value)
    value = uniform.converted(value)
    is_color = uniform.kind + uniform.brackets == "vec3" and _COLOR_NAME.search(uniform.name)
    if is_color and all(0 <= part <= 1 for part in value):
        return widgets.for_field(fields_of(Material)["color"], value)
    return _numbers(value, len(uniform.shape), bool(NUMERIC_TYPES[uniform.kind].shape))


def _numbers(value: Numbers, axes: int, ends_in_a_row: bool) -> Any:
    if not axes:
        return widgets.for_value(value)
    is_row = axes == 1 and ends_in_a_row
    if is_row and isinstance(value[0], float):
        return widgets.for_value(value)
    is_folded = len(value) > _MOST_ROWS_SHOWN
    if is_folded and not imgui.tree_node(f"{len(value)} elements"):
        return UNCHANGED
    gap = imgui.get_style().item_inner_spacing[0]
    width = (imgui.get_content_region_avail()[0] + gap) / len(value) - gap
    edited = UNCHANGED
    for index, part in enumerate(value):
        imgui.push_id(index)
        if is_row and index:
            imgui.same_line(spacing=gap)
        imgui.set_next_item_width(width if is_row else -1)
        if (new := _numbers(part, axes - 1, ends_in_a_row)) is not UNCHANGED:
            edited = (*value[:index], new, *value[index + 1 :])
        imgui.pop_id()
    if is_folded:
        imgui.tree_pop()
    return edited
