"""Runs the editor's long commands, with a progress bar that Escape cancels.

No system may see a world that is half changed, so a command runs whole, between two frames.
Meanwhile the window is answered and painted from its `counted` loops, and from a `Heartbeat`.
"""

import contextlib
import gc
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from engine.core.counting import counter
from engine.core.input_state import InputState
from engine.platform.heartbeat import Heartbeat
from engine.sandbox.busy_screen import BusyScreen
from engine.sandbox.gui import MODIFIERS
from engine.world import journal

if TYPE_CHECKING:
    from engine.sandbox.editor_state import EditorState

MANY = 2000  # entities, from which a command is a long one
LIGHT = 0.1  # the `weight` of a command that does little for each entity
_DELAY = 0.15  # seconds before its box is shown
_PERIOD = 0.05  # seconds between two answers to the window
_CREEP = 0.02  # of what is left of the bar, at each answer that follows no counted work
_CANCELLING = "Cancelling"


class Cancelled(Exception):  # noqa: N818
    """Ends a command at the user's wish, in a part of it that has changed nothing."""


class Progress:
    """Runs long commands for one level. It `is_busy` until the frame after one has been drawn."""

    def __init__(self, state: "EditorState") -> None:
        self._state, self._host = state, state.host
        self._job: _Job | None = None
        self._waiting = 0  # commands that will run before the next frame
        self._entities_before: int | None = None  # while it has the garbage collector off

    @property
    def is_busy(self) -> bool:
        return bool(self._job or self._waiting)

    def run(
        self,
        verb: str,
        count: int,
        action: Callable[[], object],
        *,
        loops: float = 1,
        weight: float = 1,
        can_cancel: bool = True,
    ) -> None:
        """Call `action`, which works on `count` entities: now, or if it is long, after this frame.

        It has about `loops` counted loops over them, and `weight` times the usual work for each.
        """

        def run_long(_: object) -> None:
            self._waiting -= 1
            if not self._state.is_current:  # Stop came first
                return
            self._begin(f"{verb} {count:,} entities", count * loops, can_cancel=can_cancel)
            history = self._state.edits.history
            with _ctrl_c_held(), self._state.showing_errors():
                history.size = count
                try:
                    self._run_or_cancel(action, count) if can_cancel else action()
                finally:
                    history.size = 0
            if self._job and self._job.error:
                raise self._job.error

        if count * weight < MANY:
            action()
        else:
            self._waiting += 1
            self._host.requests.append(run_long)

    @contextlib.contextmanager
    def cancellable(self) -> Iterator[None]:
        """Let Escape end a long command at once within the block, which must change nothing."""
        if job := self._job:
            job.may_raise = True
        try:
            yield
        finally:
            if job:
                job.may_raise = False

    def watch_load(self) -> None:
        """Let Escape end the load of a level before this frame. The loading screen paints it."""
        self.end()
        self._job = _Job(self._host.controls, None, "", math.inf, can_cancel=True)
        self._job.may_raise = True

    def end(self) -> None:
        """Give the window back to the frames."""
        job, self._job = self._job, None
        if job:
            job.end()
            if job.is_cancelled and job.take_back:  # Escape came while its first frame was drawn
                job.take_back()

    def resume_collecting(self) -> None:
        """Switch the garbage collector on again, once a long command's frame is over."""
        if self._entities_before is not None and not self._job:
            if journal.entity_count() - self._entities_before >= MANY:
                gc.freeze()  # or the next collections would each visit all that was made
            self._entities_before = None
            gc.enable()

    def _begin(self, text: str, items: float, *, can_cancel: bool) -> None:
        self.end()
        host, text = self._host, text + "\nEsc cancels" * can_cancel
        if gc.isenabled():  # nothing can interrupt a collection
            self._entities_before = journal.entity_count()
            gc.disable()
        texts = [text, _CANCELLING]
        screen = BusyScreen(host.window, host.renderer, texts) if host.window else None
        self._job = _Job(host.controls, screen, text, items, can_cancel=can_cancel)

    def _run_or_cancel(self, action: Callable[[], object], count: int) -> None:
        """Call `action`. If Escape comes after it has begun to edit, undo it once it is done."""
        state, history, job = self._state, self._state.edits.history, self._job
        assert job is not None
        mark, chosen, active = history.mark(is_floor=False), state.selection.members, state.selected

        def undo() -> None:
            history.return_to(mark)
            state.selection.set(chosen, active)
            state.set_status("Cancelled")

        def undo_late() -> None:
            if state.is_current and history.is_at(done):
                undo()

        try:
            action()
        except Cancelled:
            undo()
            return
        job.answer()
        if history.is_at(mark):
            job.can_cancel = job.is_cancelled = False  # there is nothing to take back
        elif job.is_cancelled:
            undo()
        else:
            done = history.mark(is_floor=False)
            job.take_back = lambda: self.run(
                "Undoing an edit to", count, undo_late, can_cancel=False
            )


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Make the terminal's Ctrl+C wait for the end of the block. A second one does not wait."""
    usual = signal.default_int_handler
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not usual:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
    try:
        yield
    finally:
        if signal.signal(signal.SIGINT, usual) is usual:
            raise KeyboardInterrupt


class _Job:
    """Follows one long command, in whose counted loops there are about `items`."""

    def __init__(
        self,
        controls: InputState,
        screen: BusyScreen | None,
        text: str,
        items: float,
        *,
        can_cancel: bool,
    ) -> None:
        self._controls, self._screen, self._text = controls, screen, text
        self._items, self.can_cancel = items, can_cancel
        self.take_back: Callable[[], object] | None = None  # once the command has made its edit
        self.error: Exception | None = None  # from the window, which must not end the command
        self.is_cancelled = self.may_raise = self._is_answering = False
        self._began = self._answered_at = time.monotonic()
        self._fraction, self._counted = 0.0, 0  # items since the last answer
        self._heartbeat = Heartbeat(self._answer_if_due)
        counter.set(self._count)
        if screen:
            self._heartbeat.start()

    def end(self) -> None:
        self._heartbeat.stop()
        counter.set(None)
        if self._screen:
            self._screen.close()

    def answer(self) -> None:
        """Take the window's events, look for Escape among them, and paint if it is time to."""
        self._is_answering = True
        try:
            is_shown = time.monotonic() - self._began >= _DELAY
            if self._screen:
                self._screen.answer()
            self._take_input(drops_presses=is_shown)
            step = self._counted / self._items or _CREEP * (1 - self._fraction)
            self._fraction, self._counted = min(self._fraction + step, 1), 0
            if self._screen and is_shown:
                self._screen.paint(_CANCELLING if self.is_cancelled else self._text, self._fraction)
        except Exception as error:
            self.error = self.error or error
        finally:
            self._is_answering, self._answered_at = False, time.monotonic()

    def _answer_if_due(self) -> None:
        if time.monotonic() - self._answered_at >= _PERIOD and not self._is_answering:
            self.answer()

    def _count(self) -> None:
        self._counted += 1
        self._answer_if_due()
        if self.is_cancelled and self.may_raise:
            self.may_raise = False
            raise Cancelled

    def _take_input(self, *, drops_presses: bool) -> None:
        """Note Escape. Drop what was aimed at a picture that is out of date, but no release."""
        if (reports := self._controls.diverted) is None:
            return
        for report in list(reports):
            kind, *values = report
            is_escape = report == ("press", "escape")
            self.is_cancelled |= is_escape and self.can_cancel
            is_press = kind == "press" and values[0] not in MODIFIERS
            if is_escape or (drops_presses and (is_press or kind in ("type_text", "scroll"))):
                reports.remove(report)
