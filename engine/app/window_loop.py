"""Runs the steps of a frame that need a window: polling its events, and presenting."""

import itertools
import sys
import time
from pathlib import Path

from engine.app.dynamic_resolution import (
    DynamicResolution,
    SoftwareDynamicResolution,
    ms_before_drawing,
)
from engine.app.runtime import Runtime
from engine.core import progress
from engine.core.errors import say
from engine.gpu.timer import GpuTimer
from engine.platform import Window
from engine.platform.gamepads import Gamepads


class WindowLoop:
    """Polls the window before each frame, and shows the picture after it.

    It also runs dynamic resolution, and handles the keys for fullscreen, screenshots and leaving.
    """

    def __init__(self, window: Window, runtime: Runtime) -> None:
        self.window, self._runtime = window, runtime
        self._gamepads = Gamepads(runtime.controls)
        self._software_resolution = SoftwareDynamicResolution()
        self._gpu_resolution = DynamicResolution()
        self._thread_time = time.thread_time()
        self._is_leave_armed = False
        self._paused_at_leave: list[bool] = []  # for each press of the key in this frame
        runtime.renderer.canvas.has_window = True
        runtime.overlay.keys = not getattr(sys, "frozen", False)  # as PyInstaller marks its games
        runtime.controls.desktop, window.is_click_taken = window, runtime.interaction.takes_click
        progress.watchers.append(self._show_progress)
        runtime.controls.on_engine_key("fullscreen", window.toggle_fullscreen)
        runtime.controls.on_engine_key("screenshot", self._save_screenshot)
        runtime.controls.on_engine_key("leave", self._note_leave)
        driver, settings = runtime.device.driver, runtime.settings_sources
        if driver.tuning.starts_on_low_quality and settings.suggest("quality", "low"):
            settings.suggest("msaa", 0)
            say(f"{driver.renderer} draws in software, so quality starts on low")
        if not driver.tuning.frame_time_resolution:
            runtime.renderer.timer = GpuTimer(runtime.device)

    def poll(self) -> None:
        """Take the window's and the gamepads' events, and choose this frame's render scale."""
        window, display = self.window, self._runtime.display
        self._gamepads.poll()
        window.poll(capture_mouse=self._runtime.mouse_capture.is_wanted())
        display.size, display.pixel_ratio = window.size, window.pixel_ratio
        if timer := self._runtime.renderer.timer:
            self._choose_scale_on_gpu(timer)
        else:
            self._choose_scale_in_software()

    def present(self) -> None:
        """Handle the leave key, and copy the frame's picture to the window."""
        self._answer_leave()
        if timer := self._runtime.renderer.timer:
            timer.end()  # before the copy to the window, which may wait for the screen
        if self._runtime.frame_state.frame and (picture := self._runtime.renderer.canvas.picture):
            self._runtime.device.forget_state()  # a user's processor may have called GL
            picture.copy_to(None)
            self.window.flip()

    def close(self) -> None:
        progress.watchers.remove(self._show_progress)
        self._gamepads.close()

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
        is_fixed = bool(runtime.settings.render_scale)
        runtime.display.may_reduce_shading = resolution.may_reduce_shading or is_fixed

    def _show_progress(self, fraction: float) -> None:
        if (window := self.window).is_current:
            window.poll(capture_mouse=False)  # or the desktop would think that the game had hung
            self._runtime.renderer.canvas.show_progress(window.size, fraction)
            window.flip()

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
