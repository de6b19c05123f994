"""Draws what a pass has written as a picture that a person can read."""

import enum
from typing import NamedTuple

import numpy as np

from engine.extract.frame import View
from engine.gpu.state import State
from engine.gpu.targets import WINDOW_LAYOUT, Framebuffer
from engine.gpu.textures import RGBA8, Texture
from engine.render import slots
from engine.render.renderer import Renderer
from engine.render.slots import TextureSlot


class _Reading(enum.IntEnum):
    AS_IT_IS = 0
    LIGHT = 1
    GREY = 2
    DEPTH = 3
    PACKED_LIGHT = 4
    INTEGERS = 5


_WORDS = {
    _Reading.AS_IT_IS: "Colours, as they are stored.",
    _Reading.LIGHT: "Linear values, tone mapped. A negative one shows as its size.",
    _Reading.GREY: "One channel: black is 0, and white is 1 or more.",
    _Reading.DEPTH: "Depth: white is near, dark is far, and blue is empty.",
    _Reading.PACKED_LIGHT: "Light, unpacked and tone mapped.",
    _Reading.INTEGERS: "Integers: each value has a colour of its own, and 0 is black.",
}
_ATLAS_WORDS = "Shadow maps: white is near the light, dark is far, and blue has no caster."


class PassPicture(NamedTuple):
    """Holds a picture of a slot, bottom row first, and the words that say how to read it."""

    texture: Texture
    slot: TextureSlot
    source_size: tuple[int, ...]
    words: str


def draw_picture(
    renderer: Renderer,
    name: str,
    view: View,
    slot: TextureSlot,
    source: Texture,
    room: tuple[float, float],
) -> PassPicture:
    """Draw a slot's texture so that it fills `room` pixels one way. The pool keeps it by `name`."""
    width, height = source.size[:2]
    scale = min(room[0] / width, room[1] / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    picture = renderer.pool.texture((None, name), size, RGBA8)
    target = renderer.pool.framebuffer((picture,))
    target.begin(State())
    if slot is slots.SHADOW_ATLAS:
        _draw_atlas(renderer, target, view, source)
        return PassPicture(picture, slot, (width, height), _ATLAS_WORDS)
    reading, camera, is_integer = _reading_of(view, slot, source), view.camera, "ui" in slot.format
    near = max(view.nearest, view.farthest / 8, camera.near)
    shown = np.array([near, max(view.farthest, 1.01 * near)])
    if camera.is_orthographic:
        shown = np.array([view.nearest, max(view.farthest, view.nearest + 1e-3)])
        shown = (shown - camera.near) / (camera.far - camera.near)
    renderer.draw_fullscreen(
        "pass_picture.frag",
        floats=None if is_integer or slot.layer else source,
        layers=source if slot.layer and not is_integer else None,
        integers=source if is_integer and not slot.layer else None,
        reading=int(reading),
        layer=slot.layer[1] if slot.layer else -1,
        source_size=(width, height),
        is_top_first=int(source.format is WINDOW_LAYOUT),
        taps=1 if scale >= 1 else 2 if scale > 0.3 else 3,
        clip_depths=(0 if camera.is_orthographic else camera.near, camera.far),
        shown_depths=tuple(shown.tolist()),
    )
    return PassPicture(picture, slot, (width, height), _WORDS[reading])


def _reading_of(view: View, slot: TextureSlot, source: Texture) -> _Reading:
    if slot is slots.INDIRECT_LIGHT or slot is slots.REFLECTED_LIGHT:
        return _Reading.PACKED_LIGHT
    if slot is slots.SCENE_COLOR:
        return _Reading.LIGHT if view.effects.hdr_target else _Reading.AS_IT_IS
    if slot.format == "depth":
        return _Reading.DEPTH
    if source.format.is_integer:
        return _Reading.INTEGERS
    if slot is slots.AMBIENT_OCCLUSION or slot.format == "r32f":
        return _Reading.GREY
    return _Reading.AS_IT_IS if slot.format == "rgba8" else _Reading.LIGHT


def _draw_atlas(renderer: Renderer, target: Framebuffer, view: View, atlas: Texture) -> None:
    """Draw each tile in its place, by its own range of depths. The rest was never written."""
    target.clear((0, 0, 0, 1))
    scale, tiles = target.size[0] / atlas.size[0], view.shadows.views
    for tile in tiles[~tiles["stale"]]:
        (x, y), size = tile["corner"].tolist(), int(tile["size"])
        side = max(round(size * scale) - 1, 1)
        target.begin(State(), (round(x * scale), round(y * scale), side, side))
        renderer.draw_fullscreen(
            "shadow_tile.frag",
            shadow_depths=atlas,
            tile=(x, y, size),
            far_over_near=tile["far"] / tile["near"] if tile["perspective"] else 0,
        )
