"""Draws frames on a thread and a GL context of their own, and reads the pictures back."""

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, NamedTuple

import esper
from numpy.typing import NDArray

from engine.app.refining.moment import Pixels
from engine.core.errors import WarnOnce
from engine.extract.frame import Frame, FrameState
from engine.gpu.device import Device
from engine.gpu.linkers import ThreadContext
from engine.gpu.sliced_gl import Cancelled, SlicedGL
from engine.render.pass_runner import PassRunner
from engine.render.renderer import Renderer
from engine.resources.render_texture import RenderTexture
from engine.systems.bounce_pass import BouncePass
from engine.systems.depth_prepass import DepthPrepass
from engine.systems.shadow_pass import ShadowPass

_NICENESS = 4
_FOR_BOUNCE = ShadowPass, DepthPrepass, BouncePass


class Job(NamedTuple):
    """Asks for one frame to be drawn by some passes."""

    frame: Frame
    passes: list[esper.Processor]
    priorities: tuple[int, int]  # of "visibility" and "hud"
    is_drawn: bool = True  # or only uploaded, since the next frame holds only what changed
    bounce_steps: int = 0  # to take first
    is_fresh: bool = False  # the frame holds everything, and all from before is out of date
    textures: Sequence[tuple[RenderTexture, list[NDArray[Any]]]] = ()  # as the window has them


class BackgroundRenderer:
    """Has programs, uploads and textures of its own, so the window's stay as they are.

    A frame shares its arrays with the next, so extract another only once the last one's future is
    done. That holds the picture, or None if the job was cancelled or drew nothing.
    """

    def __init__(self, context: ThreadContext, warn_once: WarnOnce) -> None:
        self._context, self._warn_once, self._gl = context, warn_once, SlicedGL(context.gl)
        self._jobs = queue.SimpleQueue[tuple[Job, Future[Pixels | None]] | None]()
        self._parts: tuple[Renderer, FrameState, PassRunner] | None = None
        self._thread = threading.Thread(target=self._run, name="gloam refiner", daemon=True)
        self._thread.start()

    def draw(self, job: Job) -> Future[Pixels | None]:
        self._gl.is_cancelled, future = False, Future[Pixels | None]()
        self._jobs.put((job, future))
        return future

    def cancel(self) -> None:
        """Make the job end before its next draw, and do not wait for that."""
        self._gl.is_cancelled = True

    def close(self) -> None:
        self.cancel()
        self._jobs.put(None)
        self._thread.join()
        self._context.close()

    def _run(self) -> None:
        if sys.platform == "linux":  # there it is the thread's own, and Mesa's threads inherit it
            with contextlib.suppress(OSError):
                os.nice(_NICENESS)
        while work := self._jobs.get():
            job, future = work
            try:
                future.set_result(self._draw(job))
            except Cancelled:
                future.set_result(None)
            except Exception as error:
                future.set_exception(error)
        if self._parts:
            self._parts[0].device.close()
            self._context.leave()

    def _draw(self, job: Job) -> Pixels | None:
        if not self._parts:
            self._context.enter()
        elif job.is_fresh:
            self._parts[0].device.close()
        if job.is_fresh or not self._parts:
            renderer, state = Renderer(Device(self._gl), self._warn_once), FrameState()
            renderer.precompiles = False  # its camera never moves within a round
            self._parts = renderer, state, PassRunner(renderer, state)
        renderer, state, runner = self._parts
        renderer.load(frame := job.frame)
        for texture, forms in job.textures:
            renderer.uploads.drawn(texture).write(forms)
        if not job.is_drawn:
            return None
        own = {id(it) for it in job.passes}
        for_bounce: list[esper.Processor] = [it for it in job.passes if isinstance(it, _FOR_BOUNCE)]
        for passes in [*[for_bounce] * job.bounce_steps, job.passes]:
            state.frame, frame = frame, repeated(frame)
            for _, step in runner.steps(passes, job.passes, job.priorities, own):
                step(0)
        picture = renderer.canvas.picture
        return picture.read() if picture else None


def repeated(frame: Frame) -> Frame:
    """Return the frame that would follow one if nothing changed, not even the time."""
    nothing = frame.instances.moved[:0]
    instances = replace(
        frame.instances, moved=nothing, material_changed=nothing, posed=nothing, has_changed=False
    )
    views = {it.key: replace(it, shadows=replace(it.shadows, jobs=[])) for it in frame.views}
    main = views[frame.main.key]
    return replace(frame, instances=instances, views=tuple(views.values()), main=main)
