"""What an App does because it has a window."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from engine import progress
from engine.components import FirstPerson
from engine.errors import say
from engine.gpu.targets import Target
from engine.pacing import Pacer
from engine.platform import Window
from engine.platform.gamepads import Gamepads
from engine.wiring import Wiring


class Desktop:
    def __init__(self, window: Window, wiring: Wiring) -> None:
        self.window, self._wiring = window, wiring
        self._pacer, self._gamepads = Pacer(), Gamepads(wiring.controls)
        self._is_running = False
        wiring.overlay.keys = wiring.renderer.canvas.has_window = True
        progress.watchers.append(self._show_progress)
        wiring.controls._on_engine_key("fullscreen", window.toggle_fullscreen)
        wiring.controls._on_engine_key("screenshot", self._save_screenshot)
        wiring.controls._on_engine_key("leave", self._leave)
        driver, settings = wiring.device.driver, wiring.settings
        if driver.is_software and settings._suggest("quality", "low"):
            settings._suggest("msaa", 0)
            say(f"{driver.renderer} draws in software, so quality starts on low")

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """While each step is followed by another, which can show its picture."""
        self._is_running = True
        try:
            yield
            self._wiring.renderer.canvas.finish()
        finally:
            self._is_running = False

    def take_in(self) -> None:
        window, stage = self.window, self._wiring.stage
        self._gamepads.poll()
        window.poll(capture_mouse=self._is_steered_by_mouse())
        stage.size, stage.pixel_ratio = window.size, window.pixel_ratio
        if self._wiring.device.driver.is_software:
            stage.scale = self._pacer.next_scale(stage.real_dt)
            stage.may_sketch = self._pacer.may_sketch or bool(self._wiring.settings.render_scale)
            overlaps = self._pacer.overlaps(self._wiring.stats.system_ms)
            self._wiring.renderer.canvas.may_put_off = self._is_running and overlaps

    def show(self) -> None:
        if self._wiring.stage.frame:
            self._wiring.renderer.canvas.draw_over(self._present)
        else:
            self._wiring.renderer.canvas.finish()

    def close(self) -> None:
        progress.watchers.remove(self._show_progress)
        self._gamepads.close()

    def _present(self, picture: Target) -> None:
        self._wiring.device.forget_state()
        picture.copy_to(None)
        self.window.flip()

    def _show_progress(self, share: float) -> None:
        if (window := self.window).is_current:
            window.poll(capture_mouse=False)  # or the desktop would think that the game had hung
            self._wiring.renderer.canvas.show_progress(window.size, share)
            window.flip()

    def _is_steered_by_mouse(self) -> bool:
        scene = self._wiring.scene
        is_free = self._wiring.levels.current.paused or self._wiring.overlay.sandbox
        camera = None if is_free else scene.camera_slot()
        return camera is not None and scene.component(camera, FirstPerson) is not None

    def _leave(self) -> None:
        if not self.window.free_mouse():
            self.window.close_requested = True

    def _save_screenshot(self) -> None:
        canvas = self._wiring.renderer.canvas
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
