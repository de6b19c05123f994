"""Draws the HUD's parts. A long run of them that does not change is kept as one texture."""

import collections
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, features

from engine.core.errors import WarnOnce
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer, Rectangle
from engine.gpu.textures import RGBA8, Texture
from engine.hud.appearance import CrosshairSource, Part, Picture, Shape, TextSource
from engine.hud.rect import Rect
from engine.render.overlay import text_raster
from engine.render.overlay.text_layout import missing_characters
from engine.render.renderer import Renderer
from engine.resources.image_data import ImageData
from engine.resources.render_texture import RenderTexture
from engine.resources.texture_map import Sampling

_BLENDED, _CLAMPED = State(blend=True), Sampling(("clamp", "clamp"))
_FEWEST_KEPT = 9  # quads in a run: fewer are quicker to draw than a texture with gaps in it
_MOST_RUNS = 4  # each may take as much memory as the window


@dataclass(eq=False, slots=True)
class Quad:
    """One part of a widget, in whole pixels. It is the same object for as long as it looks so."""

    part: Part
    area: Rectangle
    shown: Rectangle  # the part of `area` that is not clipped
    source: object  # of a Picture


class _Kept(NamedTuple):
    """A run of quads, drawn into a texture that covers `area` of the window."""

    target: Framebuffer
    area: Rectangle


def quads_of(parts: Iterable[Part], clip: Rect, before: Sequence[Quad]) -> list[Quad]:
    """Return the parts that show within `clip`, with room for the shadows of text.

    Those of the widget's quads from `before` that have not changed are used again.
    """
    quads, known = [], {(it.part, it.shown): it for it in before}
    for part in parts:
        source = part.source if isinstance(part, Picture) else None
        border = (
            text_raster.margin(source.pixels)
            if isinstance(source, TextSource | CrosshairSource)
            else 0
        )
        area = part.rect.inset(-border, -border).whole()
        if min((shown := Rect(*area).within(clip).whole())[2:]) > 0:
            quads.append(known.get((part, shown)) or Quad(part, area, shown, source))
    return quads


class Painter:
    """Owns the HUD's textures, and draws a list of quads."""

    def __init__(self, renderer: Renderer, warn_once: WarnOnce) -> None:
        self._renderer, self._warn_once = renderer, warn_once
        self._textures: dict[object, Texture] = {}  # by a Picture's source
        self._users = collections.Counter[object]()  # how many quads show each source
        self._live: set[Quad] = set()  # those that show what a camera draws
        self._kept: dict[tuple[Quad, ...], _Kept] = {}
        self._quads: list[Quad] = []
        self._steps: list[Quad | _Kept] = []
        self._is_settled = True

    def draw(self, quads: list[Quad], picture: Framebuffer) -> None:
        """Draw quads over the picture. While nothing changes, give it the same list."""
        if quads is not self._quads or not self._is_settled:
            self._plan(quads)
        for step in self._steps:
            if isinstance(step, Quad):
                self._draw_quad(step, picture, 0, 0)
            else:
                picture.begin(_BLENDED, step.area)
                self._renderer.draw_fullscreen("hud_kept.frag", kept=step.target.color)

    def _plan(self, quads: list[Quad]) -> None:
        """Make and free textures, and keep the longest runs that the last frame also had."""
        present, known = set(quads), set(self._quads)
        self._swap_textures(present - known, known - present)
        groups = itertools.groupby(quads, (known - self._live).__contains__)
        runs = [(is_still, tuple(run)) for is_still, run in groups]
        long = (run for is_still, run in runs if is_still and len(run) >= _FEWEST_KEPT)
        wanted = set(sorted(long, key=len)[-_MOST_RUNS:])
        if is_put_off := bool(wanted - self._kept.keys()) and not self._can_keep():
            wanted &= self._kept.keys()
        for run in self._kept.keys() - wanted:
            target = self._kept.pop(run).target
            target.delete()
            assert target.color
            target.color.delete()
        for run in wanted - self._kept.keys():
            self._kept[run] = self._keep(run)
        self._steps = []
        for _, run in runs:
            self._steps += [self._kept[run]] if run in wanted else run
        self._quads, self._is_settled = quads, quads is self._quads and not is_put_off

    def _can_keep(self) -> bool:
        """Return whether a new run can be kept and shown, with no wait for a program."""
        shaders = self._renderer.shaders
        shaders.program("screen.vert", "hud_kept.frag")
        waiting = (it.system == "hud" for it in shaders.compiler.pending.values())
        return not (shaders.compiler.may_skip and any(waiting))

    def _swap_textures(self, added: set[Quad], removed: set[Quad]) -> None:
        live = {quad for quad in added if isinstance(quad.source, RenderTexture)}
        for source in (it.source for it in added - live if isinstance(it.part, Picture)):
            if source not in self._textures:
                self._textures[source] = self._upload(source)
        for quads, step in (added - live, 1), (removed - self._live, -1):
            for source in (it.source for it in quads if isinstance(it.part, Picture)):
                self._users[source] += step
                if not self._users[source]:
                    del self._users[source]
                    self._textures.pop(source).delete()
        self._live = self._live - removed | live

    def _keep(self, run: tuple[Quad, ...]) -> _Kept:
        areas, device = np.array([quad.shown for quad in run]), self._renderer.device
        left, bottom = areas[:, :2].min(axis=0).tolist()
        right, top = (areas[:, :2] + areas[:, 2:]).max(axis=0).tolist()
        target = Framebuffer(device, [Texture(device, (right - left, top - bottom), RGBA8)])
        target.begin(State())
        target.clear((0, 0, 0, 0))
        with self._renderer.shaders.compiler.skipping_nothing():
            for quad in run:
                self._draw_quad(quad, target, left, bottom)
        return _Kept(target, (left, bottom, *target.size))

    def _draw_quad(self, quad: Quad, target: Framebuffer, left: int, bottom: int) -> None:
        part, (x, y, width, height), shown = quad.part, quad.area, quad.shown
        target.begin(_BLENDED, (x - left, y - bottom, width, height))
        if shown != quad.area:
            target.clip((shown[0] - left, shown[1] - bottom, shown[2], shown[3]))
        if isinstance(part, Shape):
            self._renderer.draw_fullscreen(
                "hud_shape.frag",
                size=(width, height),
                radius=float(part.radius),
                fill=part.fill,
                outline=part.outline,
                outline_width=float(part.outline_width),
            )
        elif isinstance(part.source, RenderTexture):
            self._draw_texture(self._renderer.uploads.drawn(part.source).picture, part.tint)
        else:
            self._draw_texture(self._textures[part.source], part.tint)

    def _draw_texture(self, texture: Texture, tint: tuple[float, ...]) -> None:
        sampled = self._renderer.samplers.read(texture, _CLAMPED)
        self._renderer.draw_fullscreen("panel.frag", panel=sampled, tint=tint)

    def _upload(self, source: object) -> Texture:
        if isinstance(source, TextSource):
            self._check(source)
            image = text_raster.text_picture(*source)
        elif isinstance(source, CrosshairSource):
            image = text_raster.crosshair_picture(*source)
        elif isinstance(source, ImageData):
            image = Image.fromarray(source.pixels).convert("RGBa")
        else:
            image = Image.new("RGBa", (1, 1), (255,) * 4)
        pixels = np.frombuffer(image.tobytes(), np.uint8)
        return Texture(self._renderer.device, image.size, RGBA8, pixels).mipmapped()

    def _check(self, words: TextSource) -> None:
        if lacking := missing_characters(words.text, words.font):
            message = f"no default font has {lacking!r}: give the HudText a font that has"
            self._warn_once.warn(f"font {words.font.name}", message)
        elif text_raster.needs_shaping(words.text) and not features.check("raqm"):
            advice = "to join them, Pillow needs FriBiDi"
            self._warn_once.warn("shaping", f"{words.text!r} is drawn letter by letter: {advice}")
