"""Defines the App's methods that choose the systems, run frames and read pictures back."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import esper
from numpy.typing import NDArray
from PIL import Image

from engine.app import script_notice
from engine.app.api.base import AppBase, checked_size
from engine.core import limits, paths
from engine.core.errors import unknown
from engine.render import capture
from engine.render.game_shaders import compile_effect
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import ShaderInstance
from engine.scripting.post_effects import PostEffect
from engine.scripting.recording import Recording, deliver, frames_of, read_recording
from engine.world import journal


class FrameMethods(AppBase):
    """Chooses the systems, runs frames, and reads their pictures back."""

    @property
    def systems(self) -> list[str]:
        """The names of the systems that run, in order. A game's own goes by its class's name."""
        schedule = self._active().schedule
        return [schedule.name_of(processor) for processor in journal.processors()]

    def add_system(
        self, processor: esper.Processor, *, before: str | None = None, after: str | None = None
    ) -> None:
        """Call `processor.process(dt)` in each frame, until the level ends.

        `before` or `after` is one of the names in `App.systems`. With neither, it runs after
        "scripts", or after "lit" if it is a `RenderPass`.
        """
        self._active().schedule.add(processor, before, after)

    def add_post_effect(self, shader: paths.PathLike, /, **params: Any) -> PostEffect:
        """Run a GLSL file's `vec3 effect(vec2 uv)` over the lit scene, until the level ends.

        Effects run in the order of adding, before tone mapping and under the HUD. `params` are the
        values of its uniforms. A mistake in either raises a `GloamError` with the file and line.
        See docs/passes.md#post-effects.
        """
        runtime = self._active()
        instance = ShaderInstance(ShaderFile.of(paths.from_caller(shader)), params)
        compile_effect(runtime.renderer, instance)
        effects = runtime.current.level.post_effects
        effects[effect := PostEffect(instance, effects)] = instance
        return effect

    def replace_system(
        self, name: str, processor: esper.Processor | None
    ) -> esper.Processor | None:
        """Run `processor` in the place of the system of this name, until the level ends.

        With None, the system is removed. It returns the one that was there, which can be put back.
        See docs/systems.md#replacing-a-system.
        """
        return self._active().replace_system(name, processor)

    def step(self, dt: float = 1 / 60, *, only: Iterable[str] | None = None) -> None:
        """Run one frame that lasts `dt` seconds: every system in order, or `only` those named.

        Call it from a test or from your own loop, never from inside a frame.
        """
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a number of seconds, 0 or more, not {dt!r}")
        if isinstance(only, str):
            raise TypeError(f"`only` is a list of names: write only=[{only!r}]")
        script_notice.note_frame()
        schedule, chosen = self._active().schedule, None if only is None else list(only)
        if self._level_switcher.next_level is None:  # a new level may bring the system
            for name in chosen or ():
                schedule.named(name)
        self._main_loop.step(dt, chosen)

    def settle(self) -> None:
        """Bring all that converges over frames, such as bounce light, to its end, and draw that.

        No game time passes, and no script runs. Call it before a `screenshot`, or after loading a
        level. On a software renderer it takes seconds.
        """
        script_notice.note_frame()
        self._active()
        self._main_loop.settle()

    def run(self) -> None:
        """Run frames in real time until the window is closed or `App.quit` is called.

        It needs a window. After a stall, `dt` is at most 0.25 s, and less if physics cannot keep
        up: see docs/physics.md#what-it-costs.
        """
        self._main_loop.run(self.step)

    def quit(self) -> None:
        """Make `App.run` return after this frame."""
        self._main_loop.quit()

    def record(self) -> Recording:
        """Start keeping the input and the `dt` of every frame, and return the `Recording`."""
        self._runtime.controls.start_log()
        self._main_loop.recording = recording = Recording()
        return recording

    def replay(self, recording: Recording | paths.PathLike) -> None:
        """Run each frame of a `Recording`, or of a file that one was saved to.

        From the same start they lead to the same state, if the game seeds its random numbers and
        does not read the clock. Physics may differ between machines.
        """
        if not isinstance(recording, Recording):
            recording = read_recording(paths.from_caller(recording))
        for dt, reports in list(frames_of(recording)):
            deliver(reports, self._runtime.controls)
            self.step(dt)

    def resize(self, size: tuple[int, int], pixel_ratio: float = 1) -> None:
        """Act as if the window were resized to `size` points. It is for an App with no window.

        `pixel_ratio` is the pixels in a point, from 0.25 to 8: it is 2 on a dense screen.
        """
        if self._window_loop:
            raise RuntimeError("resize() is for an App with no window: a window has its own size")
        if not 0.25 <= pixel_ratio <= 8:
            raise ValueError(f"pixel_ratio must be from 0.25 to 8, not {pixel_ratio!r}")
        (width, height), display = checked_size(size, smallest=0), self._runtime.display
        pixels = round(width * pixel_ratio), round(height * pixel_ratio)
        limits.check_image_size(pixels, "the picture")
        display.size, display.pixel_ratio = pixels, pixel_ratio

    def screenshot(self) -> Image.Image:
        """Return the last frame as an RGB Pillow image. On the mock it is black.

        Raises RuntimeError if no frame has been drawn yet.
        """
        return self._active().renderer.canvas.image()

    def capture(self, kind: Literal["color", "depth", "normals", "entities"]) -> NDArray[Any]:
        """Return the last frame as a numpy array of the window's size, top row first.

        "color" is (height, width, 3) float32 light, before bloom and tone mapping. "depth" is
        (height, width) float32 metres along the view, or `inf` where nothing is. "normals" is
        (height, width, 3) unit vectors in the world, and "entities" is (height, width) integers;
        both are 0 where nothing is. The HUD is left out, and on the mock every pixel is empty. See
        docs/cameras.md#capturing-a-frame.

        Raises RuntimeError if no frame has been drawn yet.
        """
        runtime = self._active()
        if not isinstance(kind, str) or kind not in capture.KINDS:
            raise ValueError(unknown("kind of capture", str(kind), capture.KINDS))
        if (frame := runtime.frame_state.frame or runtime.frame_state.last_frame) is None:
            raise RuntimeError("there is no frame to capture: call step() before capture()")
        return capture.capture(kind, frame, runtime.renderer, runtime.schedule.passes)
