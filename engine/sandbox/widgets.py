"""The inspector's widgets. Each draws a value, and returns the new value or `UNCHANGED`."""

import ast
import dataclasses
import enum
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import esper
import numpy as np
from pyglm import glm
from slimgui import imgui

from engine.components import Camera, MeshRef, Transform
from engine.components.camera import TargetField
from engine.components.clip_library import LibraryField
from engine.components.entity_field import EntityField
from engine.components.fields import Choice, Color, Limited, Map, ResourceField
from engine.components.material import MaterialMap
from engine.components.particle_fields import Curve, Gradient, Range
from engine.components.record import Field, fields_of
from engine.core.limits import LARGEST
from engine.core.paths import normalized
from engine.resources.primitives import BUILDERS
from engine.resources.render_texture import RenderTexture
from engine.sandbox import entity_widget
from engine.sandbox.euler import euler_angles, quaternions_of
from engine.sandbox.files.kinds import KINDS
from engine.sandbox.files.offer import dropped_on_last_widget, kinds_for
from engine.sandbox.gui import printable

UNCHANGED: Any = object()
_ID = "##value"
_SWATCHES_IN_A_ROW = 4
_PRECISE = imgui.SliderFlags.NO_ROUND_TO_FORMAT
# The Euler angles as last entered. Read back from the quaternion, they would jump at 90 degrees.
_last_angles: list[float] = []


def for_field(field: Field[Any, Any], value: Any) -> Any:
    """Draw the widget for a component's field. Return the new value, or `UNCHANGED`."""
    if isinstance(field, Choice):
        return _choice(value, field.options)
    if isinstance(field, Color):
        return _color(value)
    if isinstance(field, Gradient):
        return _gradient(value if isinstance(value[0], tuple) else (value,))
    if isinstance(field, Range):
        return _range(*(value if isinstance(value, tuple) else (value, value)))
    if isinstance(field, Curve):  # typed, since that may change the number of keys
        return _literal(value)
    if isinstance(field, Limited) and value is not None:
        return _number(value, *field.limits)
    if field is fields_of(Transform)["rotation"]:
        return _rotation(value)
    if field is fields_of(Transform)["parent"]:
        return _literal(value)
    if isinstance(field, EntityField):
        return _entity(value)
    if isinstance(field, TargetField):
        return _target(value)
    if isinstance(field, LibraryField):
        typed, file = _files(value), dropped_on_last_widget(kinds_for(field))
        return list(dict.fromkeys([*value, file])) if file else typed
    if isinstance(field, ResourceField):
        typed = _resource(field, value)
        return dropped_on_last_widget(kinds_for(field)) or typed
    return for_value(value)


def for_value(value: Any) -> Any:
    """Draw the widget for a value's type. Return the new value, or `UNCHANGED`."""
    if isinstance(value, bool):
        return _if_changed(imgui.checkbox(_ID, value))
    if isinstance(value, enum.Enum):
        return _choice(value, list(type(value)))
    if isinstance(value, int) and abs(value) < 2**31:
        return _if_changed(imgui.drag_int(_ID, value, 0.2))
    if isinstance(value, float):
        return _number(value, -LARGEST, LARGEST)
    if isinstance(value, str) and value.isprintable():
        return _text(value)
    if isinstance(value, Path):
        text = _text(_encodable(str(value)))
        return dropped_on_last_widget(KINDS) or (UNCHANGED if text is UNCHANGED else Path(text))
    if isinstance(value, glm.quat):
        return (
            UNCHANGED if (rotation := _rotation(tuple(value))) is UNCHANGED else glm.quat(*rotation)
        )
    if _is_vector(value):
        parts = _numbers([float(part) for part in value])
        if parts is UNCHANGED or isinstance(value, np.ndarray):
            return parts if parts is UNCHANGED else np.array(parts, value.dtype)
        return type(value)(parts) if type(value) in (tuple, list) else type(value)(*parts)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _nested(value)
    return _literal(value)


def _if_changed(result: tuple[bool, Any]) -> Any:
    return result[1] if result[0] else UNCHANGED


def _choice(value: object, options: Sequence[object]) -> Any:
    def name(option: object) -> str:
        return printable(option.name if isinstance(option, enum.Enum) else option)

    chosen = UNCHANGED
    if imgui.begin_combo(_ID, name(value)):
        for option in options:
            if imgui.selectable(name(option), option == value)[0]:
                chosen = option
        imgui.end_combo()
    return chosen


def _number(value: float, low: float, high: float) -> Any:
    speed = max(abs(value), 0.5) / 150 if high - low > 1 else 0.004
    flags = _PRECISE | imgui.SliderFlags.ALWAYS_CLAMP
    changed, new = imgui.drag_float(_ID, value, speed, low, high, "%.4g", flags)
    return _shortest_float(new) if changed else UNCHANGED


def _numbers(values: list[float], speed: float = 0.01) -> Any:
    drags: dict[int, Any] = {2: imgui.drag_float2, 3: imgui.drag_float3, 4: imgui.drag_float4}
    changed, new = drags[len(values)](_ID, tuple(values), speed, 0, 0, "%.4g", _PRECISE)
    if not changed:
        return UNCHANGED
    # The elements that were not edited keep their 64-bit values.
    return [
        old if np.float32(old) == it else _shortest_float(it)
        for old, it in zip(values, new, strict=True)
    ]


def _range(low: float, high: float) -> Any:
    """Edit the two ends of a range. One that passes the other takes it along."""
    if (ends := _numbers([low, high])) is UNCHANGED:
        return UNCHANGED
    return (ends[0], max(ends)) if ends[0] != low else (min(ends), ends[1])


def _color(value: tuple[float, float, float]) -> Any:
    """Edit a colour as "#rrggbb", or by its swatch. Dear ImGui's own box is not typed over."""
    imgui.set_next_item_width(-imgui.get_frame_height() - 4)
    text = _text("#" + "".join(f"{round(255 * min(it, 1)):02X}" for it in value))
    imgui.same_line(spacing=3)
    changed, color = imgui.color_edit3("##swatch", value, imgui.ColorEditFlags.NO_INPUTS)
    if text is not UNCHANGED:
        if re.fullmatch(r"[0-9a-fA-F]{6}", digits := text.strip().removeprefix("#")):
            return tuple(it / 255 for it in bytes.fromhex(digits))
        return text  # which the field refuses
    return tuple(map(_shortest_float, np.clip(color, 0, 1))) if changed else UNCHANGED


def _gradient(keys: tuple[tuple[float, ...], ...]) -> Any:
    """Edit each of some colours by its swatch, with buttons that add and remove the last."""
    new, flags = UNCHANGED, imgui.ColorEditFlags.NO_INPUTS | imgui.ColorEditFlags.ALPHA_BAR
    for index, key in enumerate(keys):
        red, green, blue, alpha, *_ = *key, 1
        changed, color = imgui.color_edit4(f"##{index}", (red, green, blue, alpha), flags)
        if changed:
            edited = tuple(map(_shortest_float, np.clip(color, 0, 1)))
            new = (*keys[:index], edited, *keys[index + 1 :])
        if (index + 1) % _SWATCHES_IN_A_ROW:
            imgui.same_line(spacing=3)
    if imgui.button("+"):
        new = (*keys, keys[-1])
    if len(keys) > 1:
        imgui.same_line(spacing=3)
        new = keys[:-1] if imgui.button("-") else new
    return new


def _shortest_float(single: float) -> float:
    """Return the shortest decimal that equals a 32-bit float: 0.1 for 0.10000000149."""
    return float(str(np.float32(single)))


def _rotation(quaternion: tuple[float, ...]) -> Any:
    """Edit a quaternion as Euler angles in degrees about X, Y and Z."""
    is_as_entered = _last_angles and np.allclose(_from_angles(_last_angles), quaternion, atol=1e-6)
    angles = _numbers(_last_angles if is_as_entered else _to_angles(*quaternion), speed=0.5)
    if angles is UNCHANGED:
        return UNCHANGED
    _last_angles[:] = angles
    return _from_angles(angles)


def _to_angles(w: float, x: float, y: float, z: float) -> list[float]:
    return [round(angle, 3) + 0.0 for angle in euler_angles(np.array([(w, x, y, z)]))[0].tolist()]


def _from_angles(degrees: list[float]) -> tuple[float, ...]:
    return tuple(quaternions_of(np.array([degrees]))[0].tolist())


def _text(value: str, hint: str = "") -> Any:
    """Edit text. A change counts on Enter or on leaving the box, as half a path names no file."""
    _, text = imgui.input_text_with_hint(_ID, hint, value, imgui.InputTextFlags.AUTO_SELECT_ALL)
    return text if imgui.is_item_deactivated_after_edit() and text != value else UNCHANGED


def _resource(field: ResourceField[Any, Any], value: object) -> Any:
    """Edit a resource as a typed path, a built-in mesh's name, or a tuple of sky colours."""
    if isinstance(value, tuple):
        return _literal(tuple(tuple(round(part, 3) for part in color) for color in value))
    is_mesh, chosen = field is fields_of(MeshRef)["mesh"], UNCHANGED
    if is_mesh:
        if imgui.begin_combo("##shapes", "", imgui.ComboFlags.NO_PREVIEW):
            chosen = next((it for it in list(BUILDERS) if imgui.selectable(it)[0]), UNCHANGED)
            imgui.end_combo()
        imgui.same_line(spacing=3)
        imgui.set_next_item_width(-1)
    elif isinstance(field, Map | MaterialMap):
        chosen = _camera_texture()
    is_named = isinstance(value, str | Path)
    shown = _relative_to_cwd(value) if isinstance(value, Path) else str(value) if is_named else ""
    text = _text(shown, "a file" if value is None else _described(value))
    if text is UNCHANGED:
        return chosen
    if text.startswith(("(", "[")):
        return _parsed(text)
    if is_mesh and text in BUILDERS:
        return text
    return normalized(Path(text).expanduser()) if text else None


def _files(value: tuple[Path, ...]) -> Any:
    """Edit several files as their paths, with semicolons between them."""
    if (text := _text("; ".join(map(_relative_to_cwd, value)), "a file; another")) is UNCHANGED:
        return UNCHANGED
    return [normalized(Path(it.strip()).expanduser()) for it in text.split(";") if it.strip()]


def _entity(value: object) -> Any:
    """Edit a reference to an entity, by a menu or by typing its number."""
    chosen = entity_widget.menu(value)
    imgui.same_line(spacing=3)
    imgui.set_next_item_width(-1)
    text = _text("", entity_widget.described(value) if isinstance(value, int) else repr(value))
    if text is not UNCHANGED:
        return _parsed(text)
    return UNCHANGED if chosen is value else chosen


def _target(value: RenderTexture | None) -> Any:
    """Edit a camera's target. A size that is typed makes a new RenderTexture."""
    chosen = _camera_texture()
    text = _text("", "a size, such as 256x256" if value is None else _described(value))
    if text is UNCHANGED:
        return chosen
    try:
        return RenderTexture(map(int, re.split(r"[\s,x]+", text.strip("()[] "))))
    except ValueError:
        return text  # which the field refuses


def _camera_texture() -> Any:
    """Draw a menu of the textures that cameras draw, if there are any. Return the one chosen."""
    chosen = UNCHANGED
    if textures := _camera_textures():
        if imgui.begin_combo("##textures", "", imgui.ComboFlags.NO_PREVIEW):
            chosen = next((it for it in textures if imgui.selectable(_described(it))[0]), UNCHANGED)
            imgui.end_combo()
        imgui.same_line(spacing=3)
        imgui.set_next_item_width(-1)
    return chosen


def _camera_textures() -> list[RenderTexture]:
    targets = (camera.target for _, camera in sorted(esper.get_component(Camera)))
    return list(dict.fromkeys(filter(None, targets)))


def _described(value: object) -> str:
    if isinstance(value, RenderTexture) and value in (textures := _camera_textures()):
        return f"texture {textures.index(value) + 1}, {value.size[0]}x{value.size[1]}"
    return f"a {type(value).__name__}"


def _relative_to_cwd(path: Path) -> str:
    return _encodable(os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path))


def _encodable(path: str) -> str:
    """Return a path as Dear ImGui can take it: a file's name need not be valid Unicode."""
    return path.encode(errors="replace").decode()


def _nested(value: Any) -> Any:
    changes = {}
    for field in dataclasses.fields(value):
        imgui.push_id(field.name)
        imgui.text_disabled(field.name)
        imgui.set_next_item_width(-1)
        if (new := for_value(getattr(value, field.name))) is not UNCHANGED and field.init:
            changes[field.name] = new
        imgui.pop_id()
    return dataclasses.replace(value, **changes) if changes else UNCHANGED


def _literal(value: object) -> Any:
    """Edit a value as a Python literal, or only show it if its `repr` is not one."""
    is_short = not isinstance(value, list | tuple | dict | set | str) or len(value) < 100
    text = repr(value) if is_short else f"<a long {type(value).__name__}>"
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        imgui.text_disabled(printable(text))
        return UNCHANGED
    return UNCHANGED if (typed := _text(text)) is UNCHANGED else _parsed(typed)


def _parsed(text: str) -> object:
    """Return the Python literal in `text`, or else the text itself, which the field may refuse."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _is_vector(value: Any) -> bool:
    kinds = tuple, list, np.ndarray, glm.vec2, glm.vec3, glm.vec4, glm.dvec2, glm.dvec3, glm.dvec4
    if not isinstance(value, kinds) or getattr(value, "ndim", 1) != 1 or not 2 <= len(value) <= 4:
        return False
    are_numbers = all(isinstance(it, float | np.floating) or type(it) is int for it in value)
    return are_numbers and not all(type(it) is int for it in value)
