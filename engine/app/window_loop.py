"""Runs the steps of a frame that need a window: polling its events, and presenting."""

import atexit
import itertools
import math
import sys
import time
from pathlib import Path

from engine.app.dynamic_resolution import (
    DynamicResolution,
    SoftwareDynamicResolution,
    ms_before_drawing,
)
from engine.app.frame_director import FrameDirector
from engine.app.loading_screen import LoadingScreen
from engine.app.refining.background_renderer import BackgroundRenderer
from engine.app.refining.refiner import Refiner
from engine.app.refining.rounds import Rounds
from engine.app.runtime import Runtime
from engine.app.shader_scheduler import ShaderScheduler
from engine.core import progress
from engine.core.errors import GraphicsError, say
from engine.gpu.device import labels_of
from engine.gpu.linkers import DriverLinker, Linker, ThreadLinker
from engine.gpu.timer import GpuTimer
from engine.platform import Window
from engine.platform.gamepads import Gamepads
from engine.platform.offscreen import open_for_thread

_COMPILER_THREADS = 2
_STILL_PERIODS = (
    1 / 60,
    1 / 15,
)  # seconds of a frame that draws only the HUD, and that draws nothing
_WAKING_PERIOD = 0.015  # seconds between looks for input


class WindowLoop:
    """Polls the window before each frame, and shows the picture after it.

    It also runs dynamic resolution, and handles the keys for fullscreen, screenshots and leaving.
    """

    def __init__(self, window: Window, runtime: Runtime) -> None:
        self.window, self._runtime = window, runtime
        self.loading_screen = LoadingScreen(window, runtime.device, window.title, self._may_abandon)
        self._gamepads = Gamepads(runtime.controls)
        self._software_resolution = SoftwareDynamicResolution(math.prod(window.size))
        self._gpu_resolution = DynamicResolution()
        self._thread_time = time.thread_time()
        self._is_leave_armed = self._is_in_step = False
        self._paused_at_leave: list[bool] = []  # for each press of the key in this frame
        runtime.renderer.canvas.has_window = True
        runtime.overlay.keys = not getattr(sys, "frozen", False)  # as PyInstaller marks its games
        runtime.controls.desktop, window.is_click_taken = window, runtime.interaction.takes_click
        progress.watchers.append(self.loading_screen.report_loading)
        runtime.controls.on_engine_key("fullscreen", window.toggle_fullscreen)
        runtime.controls.on_engine_key("screenshot", self._save_screenshot)
        runtime.controls.on_engine_key("leave", self._note_leave)
        driver, settings = runtime.device.driver, runtime.settings_sources
        if driver.tuning.starts_on_low_quality and settings.suggest("quality", "low"):
            settings.suggest("msaa", 0)
            say(f"{driver.renderer} draws in software, so quality starts on low")
        if driver.tuning.frame_time_resolution:
            runtime.display.render_scale = self._software_resolution.scale
        else:
            runtime.renderer.timer = GpuTimer(runtime.device)
        refiner = None
        if not labels_of(runtime.device.gl):  # a mock has no driver to wait for
            runtime.renderer.shaders.compiler.linker = self._open_linker()
            refiner = self._make_refiner() if driver.tuning.refines_still_views else None
        shaders = ShaderScheduler(runtime, self.loading_screen)
        self.director = FrameDirector(runtime, shaders, refiner)
        self._frame_began = time.monotonic()
        self._was_typical = False  # whether the last frame's time says what drawing costs
        atexit.register(self._end_threads)  # Python's exit would pull the driver from under them
        self.loading_screen.begin(at_once=True)

    def poll(self) -> None:
        """Take the window's and the gamepads' events, and choose this frame's render scale."""
        window, display = self.window, self._runtime.display
        self._frame_began, self._is_in_step = time.monotonic(), True
        self._gamepads.poll()
        with self.loading_screen.paused():
            is_wanted = self._runtime.mouse_capture.is_wanted()
            window.poll(capture_mouse=is_wanted and not self.loading_screen.is_showing)
        display.size, display.pixel_ratio = window.size, window.pixel_ratio
        if timer := self._runtime.renderer.timer:
            self._choose_scale_on_gpu(timer)
        elif self._was_typical:
            self._choose_scale_in_software()

    def present(self) -> None:
        """Handle the leave key, and copy the frame's picture to the window."""
        director, was_loading = self.director, self.loading_screen.is_showing
        self.loading_screen.end()
        self._is_in_step = False
        is_still = bool(director.refiner and director.refiner.is_still)
        self._was_typical = not (was_loading or is_still or director.shaders.has_waited)
        director.shaders.has_waited = False
        self._answer_leave()
        if timer := self._runtime.renderer.timer:
            timer.end()  # before the copy to the window, which may wait for the screen
        picture = None if director.kept_panels else self._runtime.renderer.canvas.picture
        if self._runtime.frame_state.frame and picture:
            self._runtime.device.forget_state()  # a user's processor may have called GL
            picture.copy_to(None)
            self.window.flip()

    def rest(self) -> None:
        """Sleep after a frame that drew no scene, until the next is due or there is input."""
        if not self.director.kept_scene:
            return
        controls = self._runtime.controls
        reports, period = controls.report_count, _STILL_PERIODS[self.director.kept_panels]
        while (left := self._frame_began + period - time.monotonic()) > 0:
            time.sleep(min(left, _WAKING_PERIOD))
            self._gamepads.poll()
            self.window.take_events()
            if controls.report_count != reports:
                period = _STILL_PERIODS[False]

    def close(self) -> None:
        self.loading_screen.end()
        atexit.unregister(self._end_threads)
        progress.watchers.remove(self.loading_screen.report_loading)
        self._gamepads.close()
        self.window.hide()  # since another thread may first have a shader to finish
        self._end_threads()

    def _end_threads(self) -> None:
        self.loading_screen.end()
        if self.director.refiner:
            self.director.refiner.close()
        self._runtime.renderer.shaders.compiler.close()

    def _may_abandon(self) -> bool:
        """Return whether closing the window may end a load: under `App.run`, or in `App.load`.

        A program's own lines are left to run, and so is the editor, which may have unsaved edits.
        """
        is_in_load = self._runtime.current.level.is_in_game_code and not self._is_in_step
        return (self.director.is_playing or is_in_load) and not self._runtime.sandbox.editor

    def _open_linker(self) -> Linker | None:
        device = self._runtime.device
        if device.driver.compiles_in_parallel and not device.driver.tuning.compiler_threads:
            return DriverLinker(device)
        try:
            return ThreadLinker(
                device, lambda: self.window.thread_context(shares=True), _COMPILER_THREADS
            )
        except GraphicsError as error:
            say(f"{error}, so play may stall while a shader is compiled")
            return None

    def _make_refiner(self) -> Refiner:
        def open_renderer() -> BackgroundRenderer:
            return BackgroundRenderer(open_for_thread(self.window), self._runtime.warn_once)

        return Refiner(self._runtime, Rounds(self._runtime, open_renderer))

    def _choose_scale_on_gpu(self, timer: GpuTimer) -> None:
        display, system_ms = self._runtime.display, self._runtime.stats.system_ms
        before, self._thread_time = self._thread_time, time.thread_time()
        # A driver may make a pass sleep until the GPU catches up, or spin while the window flips.
        # The first lengthens only the systems' time, and the second only the thread's.
        working = min(sum(system_ms.values()) / 1000, self._thread_time - before)
        cpu_seconds = max(working, ms_before_drawing(system_ms) / 1000)
        for gpu_seconds in timer.take_seconds():
            if not self._runtime.settings.render_scale:
                self._gpu_resolution.add_frame(
                    gpu_seconds, cpu_seconds, self._runtime.clock.real_dt
                )
        display.render_scale = self._gpu_resolution.scale

    def _choose_scale_in_software(self) -> None:
        runtime, resolution = self._runtime, self._software_resolution
        game_seconds = ms_before_drawing(runtime.stats.system_ms) / 1000
        runtime.display.render_scale = resolution.next_scale(runtime.clock.real_dt, game_seconds)

    def _note_leave(self) -> None:
        self._paused_at_leave.append(self._runtime.current.level.paused)

    def _answer_leave(self) -> None:
        """Free the mouse or quit, now that the game has had its turn to answer the same key.

        A press that pauses or resumes the game does no more. A paused game has freed the mouse by
        itself, so there it takes two presses in a row to quit.
        """
        controls, paused = self._runtime.controls, self._runtime.current.level.paused
        presses, self._paused_at_leave = self._paused_at_leave, []
        if not paused or set(controls.keys_pressed) - set(controls.keys("leave")):
            self._is_leave_armed = False
        for was_paused, is_paused in itertools.pairwise([*presses, paused]):
            if was_paused != is_paused:
                self._is_leave_armed = False
            elif is_paused and not self._is_leave_armed:
                self._is_leave_armed = True
            elif is_paused or not self.window.free_mouse():
                self.window.close_requested = not self._runtime.sandbox.stop_trying()

    def _save_screenshot(self) -> None:
        canvas = self._runtime.renderer.canvas
        if canvas.picture is None:
            return
        names = (Path.cwd() / f"gloam-{number:03}.png" for number in itertools.count(1))
        path = next(name for name in names if not name.exists())
        try:
            canvas.image().save(path)
        except OSError as error:  # not worth ending the game for
            say(f"cannot save {path}: {error.strerror}")
        else:
            say(f"saved {path}")
