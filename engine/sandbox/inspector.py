"""The panel that shows and edits components, built from each component's own field list."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from slimgui import imgui

from engine.components import COMPONENTS, Material, Record, Transform
from engine.components.material_shader import shader_of
from engine.components.record import changed_values, fields_of
from engine.loaders.scene.format import SceneId
from engine.sandbox import param_widgets, theme, widgets
from engine.sandbox.editor_state import EditorState
from engine.sandbox.edits import is_frozen, read
from engine.sandbox.gui import printable
from engine.sandbox.multi_edit import MultiEdit
from engine.sandbox.outliner_rows import label_of
from engine.world import journal
from engine.world.instances import BOOKKEEPING

_NAME_WIDTH = 126
# A Material has so many fields that the components below it would be out of sight.
_USUAL_OF_MATERIAL = frozenset(
    [
        *("color", "color_map", "metallic", "roughness", "normal_map", "emissive"),
        *("uv_scale", "opacity", "shader", "params"),
    ]
)

_HOW_TO_SELECT = "Click something in the picture, or in the list."
_HOW_TO_BEGIN = "Begin with the Add menu: a Room, a light and a Player. Then press Play."


class Inspector:
    """Shows the selected entity's components, or the settings, with a widget for each field."""

    def __init__(self, state: EditorState) -> None:
        self._state, self._many = state, MultiEdit(state)
        self._shows_all = False  # of a Material's fields

    def show_selection(self) -> None:
        """Draw the components that all the selected entities have, and the menu that adds one."""
        entity = self._state.selected
        if entity is None:
            is_empty = journal.entity_count() <= 1  # but for the default camera
            imgui.text_wrapped(_HOW_TO_BEGIN if is_empty else _HOW_TO_SELECT)
            return
        imgui.push_id(entity)
        imgui.text_colored(theme.ACCENT, label_of(entity))
        imgui.same_line()
        others = len(self._state.selection) - 1
        imgui.text_disabled(f"and {others:,} more" if others else f"entity {entity}")
        if known := journal.component_of(entity, SceneId):
            imgui.set_item_tooltip(printable(f"Its id in the file is {known.name}"))
        self._many.begin_frame()
        components = journal.components_of(entity)
        ranks = {kind: rank for rank, kind in enumerate(COMPONENTS)}
        for kind in sorted(components, key=lambda kind: ranks.get(kind, len(ranks))):
            if kind not in (*BOOKKEEPING, SceneId) and self._many.is_shared(kind):
                self._show_component(entity, kind, components[kind])
        self._show_add_menu(entity)
        imgui.pop_id()

    def show_settings(self) -> None:
        self._show_fields(self._state.host.settings_sources.settings, None)

    def _show_component(self, entity: int, kind: type, component: object) -> None:
        imgui.push_id(f"{kind.__module__}.{kind.__name__}")
        imgui.push_style_color(imgui.Col.HEADER, imgui.get_color_u32(imgui.Col.FRAME_BG))
        is_kept = None if isinstance(component, Transform) else True  # None hides the close button
        is_open, is_kept = imgui.collapsing_header(
            kind.__name__, is_kept, imgui.TreeNodeFlags.DEFAULT_OPEN
        )
        imgui.pop_style_color()
        if is_kept is False:
            self._change_all(lambda chosen: self._state.edits.put_all(kind, dict.fromkeys(chosen)))
        elif is_open:
            self._show_fields(component, entity)
        imgui.pop_id()

    def _show_fields(self, component: Any, entity: int | None) -> None:
        if not imgui.begin_table("fields", 2):
            return
        imgui.table_setup_column("name", imgui.TableColumnFlags.WIDTH_FIXED, _NAME_WIDTH)
        names = _field_names(component)
        if isinstance(component, Material) and not self._shows_all:
            folded = fields_of(Material).keys() - _USUAL_OF_MATERIAL - {*changed_values(component)}
            names = [it for it in names if it not in folded]
        for name in names:
            imgui.push_id(name)
            if isinstance(component, Material) and name == "params":
                self._show_params(component)
            elif entity is not None and len(self._state.selection) > 1:
                field = fields_of(component).get(name) if isinstance(component, Record) else None
                is_reset = _start_row(name, field.rule if field else None, is_default=False)
                with self._state.showing_errors():
                    self._many.show_field(component, name, is_reset=is_reset)
            elif (new := self._show_field(component, name)) is not widgets.UNCHANGED:
                with self._state.showing_errors():
                    if entity is not None and is_frozen(component):
                        self._state.edits.assign_frozen(entity, component, name, new)
                    elif isinstance(component, Material) and name == "shader":
                        self._state.edits.assign_shader(component, new)
                    else:
                        self._state.edits.assign(component, name, new)
            imgui.pop_id()
        imgui.end_table()
        if isinstance(component, Material):
            self._shows_all ^= imgui.button(
                "Fewer fields" if self._shows_all else "All fields", (-1, 0)
            )

    def _show_field(self, component: object, name: str) -> Any:
        """Draw one field's row. Return its new value, or `widgets.UNCHANGED`."""
        field = fields_of(component).get(name) if isinstance(component, Record) else None
        value = read(component, name)
        is_default = bool(field and value == field.default)
        is_reset = _start_row(name, field.rule if field else None, is_default=is_default)
        new = widgets.for_field(field, value) if field else widgets.for_value(value)
        return field.default if field and is_reset else new

    def _show_params(self, material: Material) -> None:
        """Draw a row for each uniform of the material's shader."""
        shader, params = shader_of(material), material.params.copy()
        uniforms = shader.code.uniforms if shader else {}
        _start_row("params", None, is_default=not params)
        imgui.text_disabled("" if uniforms else "no uniforms" if shader else "no shader")
        for name, uniform in uniforms.items():
            imgui.push_id(name)
            is_reset = _start_row(name, uniform.rule, is_default=name not in params, indent=8)
            with self._state.showing_errors():
                new = param_widgets.for_uniform(uniform, params.get(name, uniform.default))
                if (is_reset and name in params) or new is not widgets.UNCHANGED:
                    for each in self._many.with_shader_of(material):
                        kept = {other: it for other, it in each.params.items() if other != name}
                        wanted = kept if is_reset else each.params.copy() | {name: new}
                        self._state.edits.assign(each, "params", wanted)
            imgui.pop_id()

    def _show_add_menu(self, entity: int) -> None:
        imgui.spacing()
        imgui.set_next_item_width(-1)
        if imgui.begin_combo("##add", "Add a component", imgui.ComboFlags.HEIGHT_LARGE):
            own = filter(dataclasses.is_dataclass, self._state.level.registry.values())
            for kind in (*COMPONENTS, *own):
                is_on_all = journal.component_of(entity, kind) and self._many.is_shared(kind)
                if not is_on_all and imgui.selectable(kind.__name__)[0]:
                    self._change_all(functools.partial(self._add_to, kind))
            imgui.end_combo()

    def _add_to(self, kind: type, entities: list[int]) -> None:
        new = {it: kind() for it in entities if not journal.component_of(it, kind)}
        self._state.edits.put_all(kind, new)

    def _change_all(self, change: Callable[[list[int]], object]) -> None:
        chosen = self._state.selection.entities.tolist()
        with self._state.showing_errors():
            self._state.progress.run("Changing", len(chosen), lambda: change(chosen))


def _start_row(name: str, rule: str | None, *, is_default: bool, indent: float = 0) -> bool:
    """Draw a row's name, and go on to its widget. Return whether the name was right-clicked."""
    imgui.table_next_column()
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + indent)
    imgui.align_text_to_frame_padding()
    (imgui.text_disabled if is_default else imgui.text)(printable(name))
    if rule:
        imgui.set_item_tooltip(f"{name}: {rule}\nA right click resets it")
    is_reset = imgui.is_item_clicked(imgui.MouseButton.RIGHT)
    imgui.table_next_column()
    imgui.set_next_item_width(-1)
    return is_reset


def _field_names(component: object) -> list[str]:
    """Return the names of a component's fields and public attributes."""
    if dataclasses.is_dataclass(component):
        return [
            field.name for field in dataclasses.fields(component) if hasattr(component, field.name)
        ]
    own = [name for name in getattr(component, "__dict__", ()) if not name.startswith("_")]
    return [*fields_of(component), *own] if isinstance(component, Record) else own
