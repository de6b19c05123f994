"""Draws the debug overlay."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from operator import attrgetter
from typing import Any

import esper
import numpy as np
from PIL.Image import Image

from engine.components import Character, FirstPerson, Flashlight, ThirdPerson
from engine.components.settings import VIEWS, Settings
from engine.core.clock import Clock
from engine.core.display import Display
from engine.core.editor_overrides import EditorOverrides
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.core.stats import Stats
from engine.extract.frame import Frame, FrameState
from engine.gpu.buffers import Vertices
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer
from engine.gpu.textures import RGBA8, Texture
from engine.maths.arrays import Floats
from engine.render.overlay import legends, texts
from engine.render.overlay.light_shapes import light_lines
from engine.render.overlay.panels import Row, panel
from engine.render.renderer import Renderer
from engine.render.slots import SHADOW_ATLAS
from engine.world import active_cameras
from engine.world.scene import Scene

_BLENDED = State(blend=True)
_SWITCHES = attrgetter(*(field.name for field in fields(Overlay)))
_MARGIN = 12  # points
_STATS_PERIOD = 0.25  # seconds: faster than this, the numbers cannot be read


class OverlaySystem(esper.Processor):
    """Draws the list of keys, the statistics, the caption, errors and the debug shapes.

    It also handles the keys that toggle them, and the one that steps through the debug views.
    `outlines` has a function for each switch of the `Overlay` that shows lines in the world. It is
    given the eye and returns the lines, both in world space.
    """

    def __init__(
        self,
        overlay: Overlay,
        scene: Scene,
        frame_state: FrameState,
        display: Display,
        clock: Clock,
        settings: Settings,
        stats: Stats,
        controls: InputState,
        renderer: Renderer,
        outlines: Mapping[str, Callable[[Floats], Floats]],
        shows_menu: Callable[[], bool] = bool,
        overrides: EditorOverrides | None = None,
    ) -> None:
        self._outlines, self._overrides = outlines, overrides or EditorOverrides()
        self._is_worked_by_keys = False
        self._overlay, self._scene, self._settings = overlay, scene, settings
        self._frame_state, self._display, self._clock = frame_state, display, clock
        self._stats, self._controls, self._renderer = stats, controls, renderer
        self._lines = Vertices(renderer.device, {0: 3, 1: 4})
        self._panels: dict[str, tuple[object, Texture]] = {}
        self._stat_rows: list[Row] = []
        self._shows_menu = shows_menu  # which the list of keys would cover
        self._frame_times: list[float] = []
        controls.on_engine_key("next_view", self._next_view)
        controls.on_engine_key("switch_bounce", self._switch_bounce)
        for part in ("keys", "stats", "shadow_maps", "lights", "sandbox"):
            controls.on_engine_key(f"show_{part}", functools.partial(self._toggle, part))

    def process(self, dt: float) -> None:
        frame, overlay = self._frame_state.frame, self._overlay
        picture = self._renderer.canvas.picture
        if frame is None or picture is None:
            return
        if not (any(_SWITCHES(overlay)) or self._has_more_to_show()):
            self._stat_rows = []
            return
        self._renderer.load(frame)
        if overlay.lights:
            lines = light_lines(frame.main.lighting.lights, frame.main.shadows.views)
            self._draw_lines(frame, picture, lines)
        for switch, lines_near in self._outlines.items():
            if self._is_on(switch):
                lines = lines_near(frame.origin + frame.main.camera.position)
                lines[:, :3] -= frame.origin
                self._draw_lines(frame, picture, lines)
        if overlay.shadow_maps:
            self._draw_shadow_maps(frame, picture)
        if overlay.stats:
            place = (0, 0) if overlay.sandbox else (1, 1)
            self._draw_panel(picture, "stats", self._current_stats(), anchor=place)
        else:
            self._stat_rows = []
        caption = overlay.caption.splitlines() * (not overlay.sandbox)
        taken = 0.0
        if caption:
            taken = self._draw_panel(picture, "caption", [("", it) for it in caption], (0.5, 1))
        # A program that sets a view for its pixels gets them bare.
        if overlay.keys or overlay.sandbox or self._is_worked_by_keys:
            self._draw_legends(frame, picture, taken)
        if overlay.sandbox:  # its panels would cover the rest
            return
        if overlay.keys and not self._shows_menu():
            self._draw_panel(picture, "keys", self._key_rows(), anchor=(0, 0))
        if self._overrides.can_stop:
            self._draw_panel(picture, "playing", texts.PLAYING_ROWS, anchor=(1, 0))
        if overlay.fault:
            self._draw_panel(picture, "error", texts.error_rows(overlay.fault), anchor=(0, 1))

    def _has_more_to_show(self) -> bool:
        """Return whether it draws anything that the `Overlay` does not ask for."""
        return self._is_worked_by_keys or self._overrides.joints or self._overrides.can_stop

    def _is_on(self, switch: str) -> bool:
        if switch == "joints":  # the colliders' lines include them
            return self._overrides.joints and not self._overlay.colliders
        return bool(getattr(self._overlay, switch))

    def _toggle(self, part: str) -> None:
        setattr(self._overlay, part, not getattr(self._overlay, part))
        self._is_worked_by_keys |= part in ("shadow_maps", "lights")

    def _next_view(self) -> None:
        self._is_worked_by_keys = True
        self._settings.view = VIEWS[(VIEWS.index(self._settings.view) + 1) % len(VIEWS)]

    def _switch_bounce(self) -> None:
        settings = self._settings
        settings.bounce = not (settings.bounce and settings.quality == "high")
        if settings.bounce:
            settings.quality = "high"

    def _key_rows(self) -> list[Row]:
        camera = active_cameras.camera_slot(self._scene)
        body = None if camera is None else self._scene.component(camera, FirstPerson)
        orbits = camera is not None and bool(self._scene.rows(ThirdPerson)[camera])
        return texts.key_rows(
            self._controls,
            walking=orbits or body is not None,
            flying=not orbits and body is not None and body.fly,
            jumping=orbits or (camera is not None and bool(self._scene.rows(Character)[camera])),
            flashlight=len(self._scene.slots_with(Flashlight)) > 0,
        )

    def _current_stats(self) -> list[Row]:
        times = self._frame_times
        times.append(self._clock.real_dt or self._clock.dt)
        if not self._stat_rows or sum(times) >= _STATS_PERIOD:
            self._stat_rows = texts.stat_rows(self._stats, self._settings, sum(times) / len(times))
            times.clear()
        return self._stat_rows

    def _draw_legends(self, frame: Frame, picture: Framebuffer, taken: float) -> None:
        """Draw a card for each debug display that is on, under `taken` pixels at the top."""
        overlay, has_maps = self._overlay, len(frame.main.shadows.views) > 0
        shown = [legends.legend_of(frame.main)]
        shown += [legends.SHADOW_MAPS if has_maps else legends.NO_SHADOW_MAPS] * overlay.shadow_maps
        shown += [legends.LIGHTS] * overlay.lights
        if overlay.sandbox:
            shown += [it for switch, it in legends.LINES.items() if self._is_on(switch)]
        scale, anchor = self._display.pixel_ratio, (0, 1) if overlay.sandbox else (0.5, 1)
        for index, legend in enumerate(filter(None, shown)):
            has_key = legend.action and self._controls.keys(legend.action)
            content = legend, self._controls.label(legend.action) if has_key else "", scale
            texture = self._texture(f"legend {index}", legends.card, content)
            taken += self._draw_card(picture, texture, anchor, taken)

    def _draw_panel(
        self, picture: Framebuffer, name: str, rows: list[Row], anchor: tuple[float, float]
    ) -> float:
        texture = self._texture(name, panel, (rows, self._display.pixel_ratio))
        return self._draw_card(picture, texture, anchor, 0)

    def _texture(self, name: str, draw: Callable[..., Image], content: tuple[Any, ...]) -> Texture:
        """Return `draw(*content)` as a texture, which is kept until the content changes."""
        known, texture = self._panels.get(name, (None, None))
        if texture is None or known != content:
            card = draw(*content)
            fresh = Texture(
                self._renderer.device, card.size, RGBA8, np.asarray(card.convert("RGBa"))
            )
            self._panels[name] = content, fresh
            if texture:
                texture.delete()
            texture = fresh
        return texture

    def _draw_card(
        self, picture: Framebuffer, texture: Texture, anchor: tuple[float, float], lowered: float
    ) -> float:
        """Draw at `anchor`, from (0, 0) at the bottom left to (1, 1). Return the height taken."""
        low, high = self._free_area(picture)
        corner = low + (high - low - texture.size) * anchor - (0, lowered)
        left, bottom = np.round(corner).astype(int).tolist()
        picture.begin(_BLENDED, (left, bottom, texture.size[0], texture.size[1]))
        self._renderer.draw_fullscreen("panel.frag", panel=texture, tint=(1, 1, 1, 1))
        return texture.size[1] + _MARGIN * self._display.pixel_ratio / 2

    def _free_area(self, picture: Framebuffer) -> tuple[Floats, Floats]:
        """Return the corners, in pixels, of what the margins and the sandbox's panels leave."""
        covered = np.multiply(self._overrides.covered, self._overlay.sandbox) + _MARGIN
        low, high = covered.reshape(2, 2) * self._display.pixel_ratio
        return low, picture.size - high

    def _draw_lines(self, frame: Frame, picture: Framebuffer, lines: Floats) -> None:
        uniforms = self._renderer.main_inputs(frame).uniforms
        picture.begin(_BLENDED)
        self._renderer.device.set_faces("both")
        self._renderer.shaders.program("lines.vert", "lines.frag").use(uniforms)
        self._lines.draw_lines(lines)

    def _draw_shadow_maps(self, frame: Frame, picture: Framebuffer) -> None:
        """Draw the shadow maps in a grid at the bottom right, each light's in order."""
        views = frame.main.shadows.views[~frame.main.shadows.views["stale"]]
        if not len(views):
            return
        low, high = self._free_area(picture)
        width, height = high - low + 2 * _MARGIN * self._display.pixel_ratio
        room, right, floor = (width * 0.6, height * 0.5), round(high[0]), round(low[1])
        columns = max(range(1, len(views) + 1), key=lambda n: _cell(room, len(views), n))
        cell = max(int(_cell(room, len(views), columns)), 2)
        side = cell - max(cell // 32, 1)
        for index, view in enumerate(views):
            row, column = divmod(index, columns)
            left = right - (columns - column) * cell
            bottom = floor + (math.ceil(len(views) / columns) - 1 - row) * cell
            picture.begin(State(), (left, bottom, side, side))
            self._renderer.draw_fullscreen(
                "shadow_tile.frag",
                shadow_depths=self._renderer.pool.images.get((None, SHADOW_ATLAS.name)),
                tile=(*view["corner"], view["size"]),
                far_over_near=view["far"] / view["near"] if view["perspective"] else 0,
            )


def _cell(room: tuple[float, float], count: int, columns: int) -> float:
    return min(room[0] / columns, room[1] / math.ceil(count / columns))
