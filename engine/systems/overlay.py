"""Draws the debug overlay."""

import functools
import math
from collections.abc import Callable, Mapping

import esper
import numpy as np

from engine.components import Character, FirstPerson, Flashlight, ThirdPerson
from engine.components.settings import VIEWS, Settings
from engine.core.clock import Clock
from engine.core.display import Display
from engine.core.input_state import InputState
from engine.core.overlay import Overlay
from engine.core.stats import Stats
from engine.extract.frame import Frame, FrameState
from engine.gpu.buffers import Vertices
from engine.gpu.device import State
from engine.gpu.targets import Framebuffer
from engine.gpu.textures import RGBA8, Texture
from engine.maths.arrays import Floats
from engine.render.overlay import texts
from engine.render.overlay.light_shapes import light_lines
from engine.render.overlay.panels import Row, panel
from engine.render.renderer import Renderer
from engine.render.slots import SHADOW_ATLAS
from engine.world.scene import Scene

_BLENDED = State(blend=True)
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
    ) -> None:
        self._outlines = outlines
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
        self._renderer.load(frame)
        if overlay.lights:
            lines = light_lines(frame.main.lighting.lights, frame.main.shadows.views)
            self._draw_lines(frame, picture, lines)
        for switch, lines_near in self._outlines.items():
            if getattr(overlay, switch):
                lines = lines_near(frame.origin + frame.main.camera.position)
                lines[:, :3] -= frame.origin
                self._draw_lines(frame, picture, lines)
        if overlay.shadow_maps:
            self._draw_shadow_maps(frame, picture)
        if overlay.stats:
            place = (0.5, 0.1) if overlay.sandbox else (1, 1)
            self._draw_panel(picture, "stats", self._current_stats(), anchor=place)
        else:
            self._stat_rows = []
        if overlay.sandbox:  # its panels would cover the rest
            return
        if overlay.keys and not self._shows_menu():
            self._draw_panel(picture, "keys", self._key_rows(), anchor=(0, 0))
        view = self._settings.view
        words = overlay.caption.splitlines() + [f"{view} view"] * (overlay.keys and view != "lit")
        if words:
            self._draw_panel(picture, "caption", [("", line) for line in words], anchor=(0.5, 1))
        if overlay.fault:
            self._draw_panel(picture, "error", texts.error_rows(overlay.fault), anchor=(0, 1))

    def _toggle(self, part: str) -> None:
        setattr(self._overlay, part, not getattr(self._overlay, part))

    def _next_view(self) -> None:
        self._settings.view = VIEWS[(VIEWS.index(self._settings.view) + 1) % len(VIEWS)]

    def _switch_bounce(self) -> None:
        settings = self._settings
        settings.bounce = not (settings.bounce and settings.quality == "high")
        if settings.bounce:
            settings.quality = "high"

    def _key_rows(self) -> list[Row]:
        camera = self._scene.camera_slot()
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

    def _draw_panel(
        self, picture: Framebuffer, name: str, rows: list[Row], anchor: tuple[float, float]
    ) -> None:
        """Draw a panel at `anchor`, which runs from (0, 0) at the bottom left to (1, 1)."""
        scale = self._display.pixel_ratio
        content, texture = self._panels.get(name, (None, None))
        if texture is None or content != (rows, scale):
            card = panel(rows, scale)
            fresh = Texture(
                self._renderer.device, card.size, RGBA8, np.asarray(card.convert("RGBa"))
            )
            self._panels[name] = (rows, scale), fresh
            if texture:
                texture.delete()
            texture = fresh
        margin = _MARGIN * scale
        room = np.subtract(picture.size, texture.size) - 2 * margin
        left, bottom = np.round(margin + room * anchor).astype(int).tolist()
        picture.begin(_BLENDED, (left, bottom, texture.size[0], texture.size[1]))
        self._renderer.draw_fullscreen("panel.frag", panel=texture, tint=(1, 1, 1, 1))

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
        (width, height), margin = picture.size, round(_MARGIN * self._display.pixel_ratio)
        room = width * 0.6, height * 0.5
        columns = max(range(1, len(views) + 1), key=lambda n: _cell(room, len(views), n))
        cell = max(int(_cell(room, len(views), columns)), 2)
        side = cell - max(cell // 32, 1)
        for index, view in enumerate(views):
            row, column = divmod(index, columns)
            left = width - margin - (columns - column) * cell
            bottom = margin + (math.ceil(len(views) / columns) - 1 - row) * cell
            picture.begin(State(), (left, bottom, side, side))
            self._renderer.draw_fullscreen(
                "shadow_tile.frag",
                shadow_depths=self._renderer.pool.images.get((None, SHADOW_ATLAS.name)),
                tile=(*view["corner"], view["size"]),
                far_over_near=view["far"] / view["near"] if view["perspective"] else 0,
            )


def _cell(room: tuple[float, float], count: int, columns: int) -> float:
    return min(room[0] / columns, room[1] / math.ceil(count / columns))
