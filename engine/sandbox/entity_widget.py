"""The inspector's menu for choosing the entity that a field refers to."""

import itertools
from collections.abc import Iterator

import esper
from slimgui import imgui

from engine.components import Name, Transform
from engine.sandbox.outliner_rows import label_of

_MOST_LISTED = 200
_search = [""]  # what is typed in the menu that is open


def described(entity: int) -> str:
    """Return an entity's label and its number."""
    return f"{label_of(entity) if esper.entity_exists(entity) else 'deleted'} ({entity})"


def menu(current: object) -> object:
    """Draw a button that opens a list to search. Return the entity chosen, None, or `current`."""
    chosen, flags = current, imgui.ComboFlags.NO_PREVIEW | imgui.ComboFlags.HEIGHT_LARGE
    if imgui.begin_combo("##entities", "", flags):
        if imgui.is_window_appearing():
            _search[0] = ""
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(14 * imgui.get_font_size())
        _search[0] = imgui.input_text_with_hint("##search", "search", _search[0])[1]
        if imgui.selectable("None", current is None)[0]:
            chosen = None
        for entity, label in itertools.islice(_matches(_search[0].casefold()), _MOST_LISTED):
            imgui.push_id(entity)
            if imgui.selectable(label, entity == current)[0]:
                chosen = entity
            imgui.pop_id()
        imgui.end_combo()
    return chosen


def _matches(search: str) -> Iterator[tuple[int, str]]:
    """Yield the entities that have a Transform and match, those with a Name first."""
    placed = sorted(entity for entity, _ in esper.get_component(Transform))
    for entity in sorted(placed, key=lambda it: not esper.has_component(it, Name)):
        if esper.entity_exists(entity) and search in (label := described(entity)).casefold():
            yield entity, label
