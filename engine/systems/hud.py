"""Draws the game's text, images and crosshairs over the scene."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import esper
import numpy as np
from PIL import Image, features

from engine.components import Crosshair, HudImage, HudText
from engine.components.hud import ANCHORS
from engine.core.display import Display
from engine.core.editor_overrides import EditorOverrides
from engine.core.errors import WarnOnce
from engine.extract.cameras import PlacedCamera
from engine.extract.frame import FrameState
from engine.extract.hud_layout import KINDS, Parents, Placed, Widget, find_parents, place_widgets
from engine.gpu.device import State
from engine.gpu.targets import Framebuffer, Rectangle
from engine.gpu.textures import RGBA8, Texture
from engine.maths.arrays import Floats
from engine.render.overlay import text_raster
from engine.render.overlay.text_layout import missing_characters
from engine.render.renderer import Renderer
from engine.resources.font import Font, default_font
from engine.resources.image_data import ImageData
from engine.resources.render_texture import RenderTexture
from engine.resources.texture_map import Sampling
from engine.world.scene import Scene

_BLENDED, _CLAMPED = State(blend=True), Sampling(("clamp", "clamp"))


class _Quad(NamedTuple):
    """Holds one widget's texture and its place in the picture, in pixels."""

    entity: int
    texture: Texture
    area: Rectangle
    border: int  # pixels on each side that hold only its shadow
    tint: tuple[float, ...]
    takes_mouse: bool


class HudSystem(esper.Processor):
    """Draws the HUD. Any change lays it all out again, but only new text is rasterised."""

    def __init__(
        self,
        scene: Scene,
        display: Display,
        overrides: EditorOverrides,
        frame_state: FrameState,
        renderer: Renderer,
        warn_once: WarnOnce,
    ) -> None:
        self._scene, self._renderer, self._warn_once = scene, renderer, warn_once
        self._display, self._overrides, self._frame_state = display, overrides, frame_state
        self._quads: list[_Quad] = []
        self._textures: dict[Hashable, Texture] = {}
        self._used: set[Hashable] = set()
        self._laid_out_for: object = None

    def process(self, dt: float) -> None:
        frame, renderer = self._frame_state.frame, self._renderer
        if frame is None or renderer.canvas.picture is None or self._overrides.hides_hud:
            return
        self._scene.sync()
        main = frame.main
        camera = PlacedCamera(main.entity, main.camera, main.viewport, None)
        parents = self._parents(frame.origin, camera)
        if (state := self._state(parents)) != self._laid_out_for:
            renderer.load(frame)
            self._lay_out(parents)
            self._laid_out_for = state
        if self._quads:
            renderer.load(frame)
            self._draw(renderer.canvas.picture)

    def entity_at(self, points: tuple[float, float]) -> int | None:
        """Return the topmost entity whose widget is at a place, in points from the bottom left."""
        x, y = (along * self._display.pixel_ratio for along in points)
        for entity, _, (left, bottom, width, height), border, _, takes_mouse in self._quads[::-1]:
            is_over = border <= x - left < width - border and border <= y - bottom < height - border
            if takes_mouse and is_over and esper.entity_exists(entity):
                return entity
        return None

    def center_of(
        self, entity: int, origin: Floats, camera: PlacedCamera
    ) -> tuple[float, float] | None:
        """Return the middle of an entity's widget in points, as the next frame would have it.

        It is None if the widget is not placed: it is transparent, or follows what is out of view.
        """
        self._scene.sync()
        for placed in self._place(self._parents(origin, camera)):
            if placed.entity == entity:
                x, y = ((placed.corner + placed.size / 2) / self._display.pixel_ratio).tolist()
                return x, y
        return None

    def _draw(self, picture: Framebuffer) -> None:
        for quad in self._quads:
            picture.begin(_BLENDED, quad.area)
            sampled = self._renderer.samplers.read(quad.texture, _CLAMPED)
            self._renderer.draw_fullscreen("panel.frag", panel=sampled, tint=quad.tint)

    def _parents(self, origin: Floats, camera: PlacedCamera) -> Parents:
        if not any(len(self._scene.slots_with(kind)) for kind in KINDS):
            return Parents({}, {})
        self._scene.propagate_transforms()
        return find_parents(self._scene, origin, camera)

    def _state(self, parents: Parents) -> object:
        scene, state = self._scene, [self._display.size, self._display.pixel_ratio, parents]
        for kind in KINDS:
            if len(slots := scene.slots_with(kind)):
                arrays = scene.entities[slots], *scene.values(kind, slots).values()
                state += [kind, *(array.tobytes() for array in arrays)]
        return state

    def _place(self, parents: Parents) -> list[Placed]:
        window, ratio = np.array(self._display.size), self._display.pixel_ratio
        return place_widgets(self._scene, parents, window, ratio, self._measure)

    def _lay_out(self, parents: Parents) -> None:
        self._used = set()
        self._quads = [quad for quad in map(self._quad, self._place(parents)) if quad]
        for key in self._textures.keys() - self._used:
            self._textures.pop(key).delete()

    def _measure(self, widget: Widget) -> Floats:
        """Return a widget's size in pixels, without the border for its shadow."""
        texture, border = self._widget_texture(widget)
        size = np.subtract(texture.size, 2 * border) if texture else np.zeros(2)
        if isinstance(widget, HudImage):
            return np.multiply(widget.size or size, self._display.pixel_ratio)
        return size

    def _quad(self, placed: Placed) -> _Quad | None:
        widget = placed.widget
        texture, border = self._widget_texture(widget)
        corner, size = placed.corner - border, placed.size + 2 * border
        is_outside = (corner >= self._display.size).any() or (corner + size <= 0).any()
        if not (texture and widget.opacity) or is_outside:
            return None
        left, bottom, width, height = (
            np.round([*corner, *size]).clip(-(2**24), 2**24).astype(int).tolist()
        )
        tint = (*(part * widget.opacity for part in widget.color), widget.opacity)
        area, takes_mouse = (left, bottom, width, height), not isinstance(widget, Crosshair)
        return _Quad(placed.entity, texture, area, border, tint, takes_mouse)

    def _widget_texture(self, widget: Widget) -> tuple[Texture | None, int]:
        """Return a widget's texture, or None for empty text, and the width of its border."""
        if isinstance(widget, HudImage):
            return self._image(vars(HudImage)["image"].resource(widget)), 0
        if isinstance(widget, HudText) and not widget.text:
            return None, 0
        pixels = max(round(widget.size * self._display.pixel_ratio), 1)
        return self._text_or_crosshair(widget, pixels), text_raster.margin(pixels)

    def _image(self, image: ImageData | RenderTexture | None) -> Texture:
        if isinstance(image, RenderTexture):
            return self._renderer.uploads.drawn(image).picture
        if image is None:
            return self._texture(None, lambda: Image.new("RGBa", (1, 1), (255,) * 4))
        return self._texture(image, lambda: Image.fromarray(image.pixels).convert("RGBa"))

    def _text_or_crosshair(self, widget: HudText | Crosshair, pixels: int) -> Texture:
        if isinstance(widget, Crosshair):
            shape = widget.shape, pixels
            return self._texture(shape, lambda: text_raster.crosshair_picture(*shape))
        font = vars(HudText)["font"].resource(widget) or default_font()
        width = widget.width and widget.width * self._display.pixel_ratio
        key = widget.text, font, pixels, width, ANCHORS[widget.anchor][0]
        if key not in self._textures:
            self._check(widget.text, font)
        return self._texture(key, lambda: text_raster.text_picture(*key))

    def _check(self, text: str, font: Font) -> None:
        if lacking := missing_characters(text, font):
            message = f"no default font has {lacking!r}: give the HudText a font that has"
            self._warn_once.warn(f"font {font.name}", message)
        elif text_raster.needs_shaping(text) and not features.check("raqm"):
            message = f"{text!r} is drawn letter by letter: to join them, Pillow needs FriBiDi"
            self._warn_once.warn("shaping", message)

    def _texture(self, key: Hashable, paint: Callable[[], Image.Image]) -> Texture:
        if key not in self._textures:
            image = paint()
            pixels = np.frombuffer(image.tobytes(), np.uint8)
            self._textures[key] = Texture(
                self._renderer.device, image.size, RGBA8, pixels
            ).mipmapped()
        self._used.add(key)
        return self._textures[key]
