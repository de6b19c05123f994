"""Takes one still view through ever better pictures, a frame at a time."""

import copy
import enum
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

import esper

from engine.app.refining.background_renderer import BackgroundRenderer, Job, repeated
from engine.app.refining.moment import Pixels
from engine.app.runtime import Runtime
from engine.components.record import changed_values, fields_of
from engine.components.settings import Settings
from engine.core.display import Display
from engine.core.errors import say
from engine.extract.frame import Frame, FrameState
from engine.render.render_pass import RenderPass
from engine.systems.effects_pass import EffectsPass
from engine.systems.visibility import VisibilitySystem
from engine.world import journal

PREVIEW_STEPS = 16  # of bounce light, before it is first shown


class Stage(enum.IntEnum):
    """Names the picture that is being worked on."""

    SHARP = 1  # at full size and high quality, with no rays traced
    PREVIEW = 2  # with a few steps of bounce light
    SETTLED = 3
    DONE = 4


class Rounds:
    """Extracts frames with the settings that nobody chose at their defaults, and has them drawn.

    It extracts with a `VisibilitySystem` of its own, so the window's shadow maps and history stay.
    """

    def __init__(self, runtime: Runtime, open_renderer: Callable[[], BackgroundRenderer]) -> None:
        self._runtime, self._open_renderer = runtime, open_renderer
        self._renderer: BackgroundRenderer | None = None
        self._settings, self._state, self._display = Settings(), FrameState(), Display((0, 0))
        self._visibility: VisibilitySystem | None = None
        self._passes: dict[int, esper.Processor] = {}  # a twin of each of the engine's, by its id
        self._future: Future[Pixels | None] | None = None
        self._is_cancelled = self._has_failed = self._was_sharpened = False
        self._revision = runtime.renderer.shaders.revision
        self._frame: Frame | None = None  # that the last job drew
        self.stage = Stage.DONE
        self.extractions = 0  # a picture shows the world as it was when this last grew

    def begin(self, frame: Frame, *, has_rays: bool) -> None:
        """Start on the world as it is now. With `has_rays`, no picture without them is wanted."""
        self.cancel()
        if self._visibility:  # or the first steps would keep the light of what has gone
            self._visibility.redraw(shadows=False, history=True)
        chosen, settings = changed_values(self._runtime.settings), self._settings
        for name in fields_of(Settings):
            if name in chosen:
                setattr(settings, name, chosen[name])
            else:
                delattr(settings, name)
        live = self._runtime.settings
        is_sharp = bool(live.render_scale) or frame.main.size == frame.main.viewport[2:]
        is_best = is_sharp and (live.quality, live.msaa) == (settings.quality, settings.msaa)
        if not (is_best or self._has_failed):
            self.stage = Stage.PREVIEW if has_rays else Stage.SHARP
            self._was_sharpened = not has_rays

    def cancel(self) -> None:
        """Drop the work at once."""
        self.stage, self._is_cancelled = Stage.DONE, True
        if self._renderer and self._future:
            self._renderer.cancel()

    def advance(self) -> tuple[Pixels, bool] | None:
        """Start the next frame if the last is drawn. Return any new picture, and if it has rays."""
        if self._future and not self._future.done():
            return None
        try:
            result = self._take_result()
            if self.stage is not Stage.DONE:
                self._start_frame()
        except Exception as error:  # the game goes on, with the picture that it has
            if self._visibility:
                self._visibility.forget()
            if not self._is_cancelled:  # or the world may have changed under the other thread
                say(f"a still view cannot be refined: {error}")
                self.stage, self._has_failed = Stage.DONE, True
            return None
        return result

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()

    def _take_result(self) -> tuple[Pixels, bool] | None:
        future, self._future = self._future, None
        if not (future and self._visibility and (frame := self._frame)):
            return None
        picture = future.result()
        if self._is_cancelled:  # the maps that it planned may not have been drawn
            self._visibility.redraw(shadows=True, history=True)
        if self._is_cancelled or picture is None:
            return None
        has_rays, settings = frame.traced is not None, self._settings
        may_trace = settings.quality == "high" and (settings.bounce or settings.reflections)
        goes_on = may_trace if self.stage is Stage.SHARP else has_rays
        self.stage = Stage(self.stage + 1) if goes_on else Stage.DONE
        return picture, has_rays

    def _start_frame(self) -> None:
        self._is_cancelled, revision = False, self._runtime.renderer.shaders.revision
        if is_fresh := revision != self._revision:  # a shader has been reloaded
            self._visibility, self._passes = None, {}
        if self.stage is Stage.SETTLED and self._frame and not is_fresh:
            frame: Frame | None = replace(repeated(self._frame), settles=True)
        else:
            frame = self._extract()
        if frame is None:
            return
        self._frame, self._revision, passes = frame, revision, self._twin_passes()
        if self.stage is Stage.PREVIEW and self._was_sharpened and not frame.traced:
            self.stage = Stage.DONE
        is_drawn = self.stage is not Stage.DONE and (not frame.traced or frame.traced.is_complete)
        if not is_drawn:
            assert self._visibility
            self._visibility.redraw(shadows=True, history=False)
        self.extractions += is_drawn and not frame.settles
        steps = PREVIEW_STEPS * (self.stage is Stage.PREVIEW and frame.main.effects.bounce)
        systems = self._runtime.schedule.systems
        priorities = systems["visibility"].priority, systems["hud"].priority
        uploads = self._runtime.renderer.uploads  # a texture keeps what a stopped camera drew
        copied = [] if frame.settles else uploads.render_textures()
        textures = [(it, uploads.drawn(it).read()) for it in copied]
        self._renderer = self._renderer or self._open_renderer()
        self._future = self._renderer.draw(
            Job(frame, passes, priorities, is_drawn, steps, is_fresh, textures)
        )

    def _extract(self) -> Frame | None:
        runtime, settings = self._runtime, self._settings
        self._visibility = self._visibility or VisibilitySystem(
            runtime.scene,
            settings,
            self._display,
            runtime.overrides,
            self._state,
            runtime.current,
            runtime.device.driver,
            runtime.warn_once,
        )
        self._display.size = runtime.display.size
        self._state.particles = runtime.frame_state.particles
        wanted = settings.bounce, settings.reflections
        if self.stage is Stage.SHARP:
            settings.bounce = settings.reflections = False
        try:
            self._visibility.process(0)
        finally:
            settings.bounce, settings.reflections = wanted
        return self._state.frame

    def _twin_passes(self) -> list[esper.Processor]:
        """Return passes like the world's, with no history. Post effects have none."""
        passes = [it for it in journal.processors() if isinstance(it, RenderPass)]
        for it in passes:
            if id(it) not in self._passes:
                self._passes[id(it)] = copy.copy(it) if isinstance(it, EffectsPass) else type(it)()
                self._passes[id(it)].priority = it.priority
        return [self._passes[id(it)] for it in passes]
