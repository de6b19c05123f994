"""Says what the editor is busy with, when a command takes longer than a few frames."""

import time
from collections.abc import Callable, Iterator

from slimgui import imgui

from engine.core.editor_overrides import EditorOverrides
from engine.sandbox.file_dialog import begin_dialog

Job = Iterator[float]  # it yields the share that is done, and changes nothing before its last step

MANY = 2000  # entities, from which a command says what it is doing before it starts
_SLICE = 0.1  # seconds of work between two frames
_FRAMES_TO_APPEAR = 2  # Dear ImGui measures a dialog in one frame, and draws it in the next


class Progress:
    """Runs one job at a time behind a modal dialog, and holds the game meanwhile."""

    def __init__(self, overrides: EditorOverrides) -> None:
        self._overrides = overrides
        self._job: Job | None = None
        self._text, self._share, self._frames, self._speed = "", 0.0, 0, 0.0

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def run(self, verb: str, count: int, action: Callable[[], object]) -> None:
        """Call `action`, which works on `count` entities. If they are many, say so first."""

        def job() -> Job:
            action()
            yield from ()

        if count < MANY:
            action()
        else:
            self._begin(verb, count, job())

    def run_in_steps(self, verb: str, count: int, job: Job) -> None:
        """Start a job. If it has more than one step, it gets a bar and can be cancelled."""
        if (share := next(job, None)) is not None:
            self._begin(verb, count, job)
            self._share = share

    def cancel(self) -> None:
        if self._job:
            self._job, self._overrides.speed = None, self._speed

    def show(self) -> None:
        """Draw the dialog, and do this frame's share of the job."""
        if not begin_dialog("Working", is_wanted=self.is_busy):
            return
        try:
            imgui.text(self._text)
            if self._share:
                imgui.progress_bar(self._share, (260, 0))
                if imgui.button("Cancel", (90, 0)) or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
                    self.cancel()
            self._frames += 1
            if self._frames > _FRAMES_TO_APPEAR:
                self._work()
        finally:
            if not self._job:
                imgui.close_current_popup()
            imgui.end_popup()

    def _begin(self, verb: str, count: int, job: Job) -> None:
        self._job, self._text = job, f"{verb} {count:,} entities"
        self._share, self._frames = 0, 0
        self._speed, self._overrides.speed = self._overrides.speed, 0

    def _work(self) -> None:
        job, end, has_more = self._job, time.perf_counter() + _SLICE, False
        try:
            for share in job or ():
                self._share = share
                if has_more := time.perf_counter() > end:
                    break
        finally:
            if not has_more:
                self.cancel()
