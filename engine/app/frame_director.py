"""Decides, for each frame of a window, whether its scene and its HUD need to be drawn."""

import time
from collections.abc import Callable
from dataclasses import astuple

from engine.app.refining.refiner import Refiner
from engine.app.runtime import Runtime
from engine.app.shader_scheduler import ShaderScheduler
from engine.extract.frame import Frame, View

_ATTENTION = 1  # seconds after any input, in which the HUD and the editor are drawn in each frame
_PANEL_PERIOD = 0.5  # seconds between their drawings otherwise


class FrameDirector:
    """Joins the `ShaderScheduler` and the `Refiner` to the passes, as their `Director`."""

    def __init__(
        self,
        runtime: Runtime,
        shaders: ShaderScheduler,
        refiner: Refiner | None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._runtime, self.shaders, self.refiner, self._clock = runtime, shaders, refiner, clock
        self._reports, self._input_at, self._panels_at = 0, 0.0, 0.0
        self._overlay: object = None
        self.is_playing = False  # inside `App.run`. Other frames are complete, and never kept
        self.kept_scene = self.kept_panels = False  # in this frame

    def begin_frame(self) -> None:
        self.kept_scene = self.kept_panels = False
        self.shaders.may_put_off = self.is_playing
        self.shaders.begin_frame()

    def before_extraction(self) -> list[tuple[Frame, View]]:
        return self.shaders.before_extraction()

    def keeps_scene(self, frame: Frame) -> bool:
        if self.refiner and (not self.is_playing or self.shaders.is_busy):
            self.refiner.drop()
        elif self.refiner:
            if self._reports != self._runtime.controls.report_count:
                self._reports, self._input_at = self._runtime.controls.report_count, self._clock()
                self.refiner.note_input()
            self.kept_scene = self.refiner.before_passes(frame)
        return self.kept_scene

    def keeps_panels(self, frame: Frame) -> bool:
        assert self.refiner
        runtime, now = self._runtime, self._clock()
        last, self._overlay = self._overlay, astuple(runtime.overlay)
        self.kept_panels = not (
            self.refiner.has_news
            or now - self._input_at < _ATTENTION
            or now - self._panels_at > _PANEL_PERIOD
            or runtime.overlay.stats
            or runtime.sandbox.is_busy
            or self._overlay != last
            or runtime.hud.has_news(frame)
        )
        return self.kept_panels

    def restore_scene(self) -> None:
        assert self.refiner
        self._panels_at = self._clock()
        self.refiner.restore()
        self.shaders.before_panels()

    def before_passes(self, frame: Frame) -> None:
        self.shaders.before_passes(frame)

    def note_main_view(self, view: View) -> None:
        self.shaders.main_view = view

    def before_texture(self, frame: Frame, view: View) -> bool:
        return self.shaders.before_texture(frame, view)

    def after_texture(self, frame: Frame, view: View) -> bool:
        return self.shaders.after_texture(frame, view)

    def redraws(self, frame: Frame) -> bool:
        if self.shaders.after_passes(frame):
            return True
        if self.refiner and self.is_playing and self._runtime.frame_state.frame:
            self.refiner.after_passes(frame)
        return False
