"""Text, pictures and crosshairs, flat over the scene."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import esper
import numpy as np
from PIL import Image, features

from engine.components import Crosshair, HudImage, HudText
from engine.components.hud import ANCHORS
from engine.errors import Notices
from engine.frame import Stage
from engine.gpu.device import State
from engine.gpu.targets import Rectangle, Target
from engine.gpu.textures import RGBA8, Texture
from engine.overlay import lettering
from engine.render.renderer import Renderer
from engine.resources.picture import Picture
from engine.resources.texture_map import Sampling
from engine.resources.typeface import Typeface, default_typeface
from engine.world.scene import Scene

Widget = HudImage | HudText | Crosshair

_KINDS: tuple[type[Widget], ...] = (HudImage, HudText, Crosshair)  # from the bottom up
_BLENDED, _CLAMPED = State(blend=True), Sampling(("clamp", "clamp"))


class _Card(NamedTuple):
    entity: int
    texture: Texture
    area: Rectangle
    border: int  # that is only its shadow
    tint: tuple[float, ...]
    takes_mouse: bool


class HudSystem(esper.Processor):
    """Lays everything out again when any of it changes, but sets only the text that is new."""

    def __init__(self, scene: Scene, stage: Stage, renderer: Renderer, notices: Notices) -> None:
        self._scene, self._stage, self._renderer, self._notices = scene, stage, renderer, notices
        self._cards: list[_Card] = []
        self._textures: dict[Hashable, Texture] = {}
        self._used: set[Hashable] = set()
        self._laid_out_for: object = None

    def process(self, dt: float) -> None:
        frame, renderer = self._stage.frame, self._renderer
        if frame is None or renderer.canvas.scene is None or self._stage.hides_hud:
            return
        self._scene.sync()
        if (state := self._state()) != self._laid_out_for:
            renderer.load(frame)
            self._lay_out()
            self._laid_out_for = state
        if self._cards:
            renderer.load(frame)
            renderer.canvas.draw_over(self._draw)

    def entity_at(self, points: tuple[float, float]) -> int | None:
        x, y = (along * self._stage.pixel_ratio for along in points)
        for entity, _, (left, bottom, width, height), border, _, takes_mouse in self._cards[::-1]:
            is_over = border <= x - left < width - border and border <= y - bottom < height - border
            if takes_mouse and is_over and esper.entity_exists(entity):
                return entity
        return None

    def _draw(self, picture: Target) -> None:
        for card in self._cards:
            picture.begin(_BLENDED, card.area)
            sampled = self._renderer.samplers.read(card.texture, _CLAMPED)
            self._renderer.fill("panel.frag", panel=sampled, tint=card.tint)

    def _state(self) -> object:
        scene, state = self._scene, [self._stage.size, self._stage.pixel_ratio]
        for kind in _KINDS:
            if len(slots := scene.having(kind)):
                arrays = scene.entities[slots], *scene.values(kind, slots).values()
                state += [kind, *(array.tobytes() for array in arrays)]
        return state

    def _lay_out(self) -> None:
        scene, self._used = self._scene, set()
        widgets = [
            (widget.layer, int(scene.entities[slot]), _KINDS.index(kind), widget)
            for kind in _KINDS
            for slot in scene.having(kind).tolist()
            if (widget := scene.component(slot, kind)) and widget.opacity
        ]
        cards = [self._card(entity, widget) for _, entity, _, widget in sorted(widgets)]
        self._cards = [card for card in cards if card]
        for key in self._textures.keys() - self._used:
            self._textures.pop(key).delete()

    def _card(self, entity: int, widget: Widget) -> _Card | None:
        ratio, window = self._stage.pixel_ratio, np.array(self._stage.size)
        anchor, offset, border, takes_mouse = (0.5, 0.5), (0.0, 0.0), 0, False
        if not isinstance(widget, Crosshair):
            anchor, offset, takes_mouse = ANCHORS[widget.anchor], widget.offset, True
        if isinstance(widget, HudImage):
            texture = self._image(vars(HudImage)["image"].resource(widget))
            size = window if widget.fill else np.multiply(widget.size or texture.size, ratio)
        elif isinstance(widget, HudText) and not widget.text:
            return None
        else:
            pixels = max(round(widget.size * ratio), 1)
            texture, border = self._marks(widget, pixels, anchor[0]), lettering.margin(pixels)
            size = np.array(texture.size)
        corner = (window - size + 2 * border) * anchor - border + np.multiply(offset, ratio)
        if (corner >= window).any() or (corner + size <= 0).any():
            return None
        left, bottom, width, height = (
            np.round([*corner, *size]).clip(-(2**24), 2**24).astype(int).tolist()
        )
        tint = (*(part * widget.opacity for part in widget.color), widget.opacity)
        return _Card(entity, texture, (left, bottom, width, height), border, tint, takes_mouse)

    def _image(self, picture: Picture | None) -> Texture:
        if picture is None:
            return self._texture(None, lambda: Image.new("RGBa", (1, 1), (255,) * 4))
        return self._texture(picture, lambda: Image.fromarray(picture.pixels).convert("RGBa"))

    def _marks(self, widget: HudText | Crosshair, pixels: int, align: float) -> Texture:
        if isinstance(widget, Crosshair):
            shape = widget.shape, pixels
            return self._texture(shape, lambda: lettering.crosshair_picture(*shape))
        typeface = vars(HudText)["font"].resource(widget) or default_typeface()
        width = widget.width and widget.width * self._stage.pixel_ratio
        setting = widget.text, typeface, pixels, width, align
        if setting not in self._textures:
            self._check(widget.text, typeface)
        return self._texture(setting, lambda: lettering.text_picture(*setting))

    def _check(self, text: str, typeface: Typeface) -> None:
        if lacking := typeface.lacks(text):
            message = f"the font {typeface.name} has no {lacking!r}: give the HudText one that has"
            self._notices.warn(f"font {typeface.name}", message)
        elif lettering.needs_shaping(text) and not features.check("raqm"):
            message = f"{text!r} is set letter by letter: to join them, Pillow needs FriBiDi"
            self._notices.warn("shaping", message)

    def _texture(self, key: Hashable, paint: Callable[[], Image.Image]) -> Texture:
        if key not in self._textures:
            image = paint()
            pixels = np.frombuffer(image.tobytes(), np.uint8)
            self._textures[key] = Texture(
                self._renderer.device, image.size, RGBA8, pixels
            ).mipmapped()
        self._used.add(key)
        return self._textures[key]
