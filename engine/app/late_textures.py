"""Lets play go on while the programs for a camera's first picture in a texture are compiled."""

import math
import time
from weakref import WeakKeyDictionary

from engine.app.runtime import Runtime
from engine.extract.cameras import with_preview
from engine.extract.frame import Frame, View
from engine.extract.look import Look
from engine.gpu.linkers import PendingProgram, Skips
from engine.resources.render_texture import RenderTexture

_LONGEST_BLINK = 2  # seconds. A camera that is off for longer may take a photograph


class LateTextures:
    """Leaves a texture as it was, until the camera that has begun on it can draw all that it sees.

    A camera that stops before then was taking a photograph. Its last view is drawn just before the
    next frame is extracted, while the GPU still holds that view's frame.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._compiler = runtime, runtime.renderer.shaders.compiler
        self._drawn_at = WeakKeyDictionary[RenderTexture, float]()
        self._running: list[RenderTexture | None] = []  # in the last frame, however long that took
        self._unfinished: set[RenderTexture | None] = set()  # that have begun, or are late
        self._late: dict[int, tuple[Frame, View]] = {}  # by the view's key
        self._earlier: tuple[Skips, bool] | None = None  # the compiler's, before a view on trial
        self.programs: set[PendingProgram] = set()  # that the late views have lacked
        self.has_begun = False  # whether a camera has begun on a texture in this frame

    @property
    def is_lacking(self) -> bool:
        """Whether the view that is being drawn has had a skip, and so will be late."""
        return bool(self._earlier and self._compiler.skips)

    @property
    def may_be_late(self) -> bool:
        """Whether a camera has begun on a texture, and has yet to draw it."""
        return bool(self._unfinished)

    def note(self, frame: Frame, shown: Look | None) -> None:
        """Find the cameras that begin in a frame, or that change to a projection new to `shown`."""
        now = time.monotonic()
        for view in frame.views:
            if view.target:
                off_for = now - self._drawn_at.get(view.target, -math.inf)
                is_new = off_for > _LONGEST_BLINK and view.target not in self._running
                if is_new or (shown and (view.camera.is_orthographic, True) not in shown.cameras):
                    self._unfinished.add(view.target)
                    self.has_begun = True
                self._drawn_at[view.target] = now
        self._running = [view.target for view in frame.views]

    def note_wait(self, seconds: float) -> None:
        """Count no camera as off for the time in which play has waited."""
        for texture in self._drawn_at:
            self._drawn_at[texture] += seconds

    def forget(self) -> None:
        """Let no view be late, in a frame that waits for all that it lacks."""
        self._unfinished, self._late = set(), {}

    def begin_view(self, frame: Frame, view: View, *, is_rehearsal: bool) -> bool:
        """Return whether to draw a texture's view. If so, its skips are kept apart from others."""
        compiler = self._compiler
        if view.target not in self._unfinished:
            return True
        self.programs.intersection_update(compiler.pending.values())
        if self.programs and not is_rehearsal:
            self._late[view.key] = frame, view
            return False
        self._late.pop(view.key, None)
        self._earlier = dict(compiler.skips), compiler.may_substitute
        compiler.may_substitute = False
        compiler.skips.clear()
        return True

    def end_view(self, frame: Frame, view: View) -> Skips:
        """Return what a view that was drawn has lacked. With any, it must not reach its texture."""
        if not self._earlier:
            return {}
        compiler, skips = self._compiler, dict(self._compiler.skips)
        (earlier, compiler.may_substitute), self._earlier = self._earlier, None
        compiler.skips.clear()
        compiler.skips.update(earlier)
        if skips:
            self._late[view.key] = frame, view
            self.programs.update(*skips.values())
        return skips

    def end_frame(self) -> None:
        self._unfinished = {view.target for _, view in self._late.values()}
        self._earlier, self.has_begun = None, False

    def take_stopped(self) -> list[tuple[Frame, View]]:
        """Return the last frame's late views that the next frame will not draw again."""
        if not self._late:
            return []
        runtime, late, self._late = self._runtime, self._late, {}
        if not all(runtime.display.size):  # a minimised window draws no frame
            return list(late.values())
        cameras = runtime.visibility.cameras_now()
        if preview := runtime.overrides.preview:
            cameras = with_preview(runtime.scene, cameras, preview)
        running = [(it.target, it.viewport) for it in cameras.drawn]
        return [it for it in late.values() if (it[1].target, it[1].viewport) not in running]
