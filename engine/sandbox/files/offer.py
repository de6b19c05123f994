"""Holds the file that is being dragged or dropped, for the inspector's fields to take."""

import contextlib
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slimgui import imgui

from engine.components import MeshRef, Sound
from engine.components.clip_library import LibraryField
from engine.components.fields import FileField, Map
from engine.components.material import MaterialMap
from engine.components.material_shader import ShaderField
from engine.components.record import Field, fields_of
from engine.components.settings import SkyField
from engine.sandbox import theme
from engine.sandbox.files.kinds import kind_of


@dataclass
class Offer:
    """A file over a point of the window. It is taken once it `is_dropped`."""

    path: Path
    point: tuple[float, float]
    is_dropped: bool
    is_on_field: bool = False


_offers: list[Offer | None] = [None]


@contextlib.contextmanager
def offering(offer: Offer | None) -> Iterator[None]:
    """Let the widgets that are drawn in the block take a file."""
    _offers.append(offer)
    try:
        yield
    finally:
        _offers.pop()


def kinds_for(field: Field[Any, Any]) -> tuple[str, ...]:
    """Return the kinds of file that a field takes."""
    if field is fields_of(MeshRef)["mesh"]:
        return "model", "scene"
    if field is fields_of(Sound)["file"]:
        return ("sound",)
    for kinds, kind in (
        ((Map, MaterialMap, SkyField), "texture"),
        (LibraryField, "model"),
        (ShaderField, "shader"),
        (FileField, "font"),
    ):
        if isinstance(field, kinds):
            return (kind,)
    return ()


def dropped_on_last_widget(kinds: Container[str | None]) -> Path | None:
    """Outline the last widget while a file of these kinds is dragged, and return one it gets."""
    offer = _offers[-1]
    if not (offer and kind_of(offer.path) in kinds and imgui.is_item_visible()):
        return None
    low, high, (x, y) = imgui.get_item_rect_min(), imgui.get_item_rect_max(), offer.point
    is_over = low[0] <= x <= high[0] and low[1] - 2 <= y < high[1] + 2
    color = theme.packed(theme.ACCENT, 1 if is_over else 0.4)
    imgui.get_window_draw_list().add_rect(low, high, color, 3, thickness=2 if is_over else 1)
    offer.is_on_field |= is_over
    return offer.path if is_over and offer.is_dropped else None
