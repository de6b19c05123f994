"""Calls a function on the main thread at intervals, whatever code that thread is running."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import ClassVar

_PERIOD = 0.05  # seconds
# These may be half way through changing the window or the current context, as for full screen.
_NOT_INTERRUPTED = (
    *(f"engine.platform.{it}" for it in ("window", "context", "offscreen", "gamepads")),
    "pyglet.window",
)


class Heartbeat:
    """Interrupts the main thread between `start` and `stop`, to call `beat`.

    Only the thread that opened a window may take its events, and a game's `setup` holds that
    thread. A signal's handler runs there between two bytecodes, and except on Windows, during a
    `time.sleep` too. It does nothing if the game has a handler of its own for that signal.
    """

    _running: ClassVar[list["Heartbeat"]] = []

    def __init__(self, beat: Callable[[], object]) -> None:
        self._beat = beat
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        if sys.platform == "win32":
            self._signal = signal.SIGTERM  # Windows never sends it
        else:
            self._signal = signal.SIGURG  # it is ignored by default

    def start(self) -> None:
        is_free = signal.getsignal(self._signal) in (signal.SIG_DFL, Heartbeat._handle)
        if self._thread or not is_free or threading.current_thread() is not threading.main_thread():
            return
        signal.signal(self._signal, Heartbeat._handle)
        if sys.platform != "win32":  # a native library's read or wait must not fail with EINTR
            signal.siginterrupt(self._signal, False)
        Heartbeat._running.append(self)
        self._stopped.clear()
        self._thread = threading.Thread(target=self._run, name="gloam heartbeat", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        if not self._thread:
            return
        Heartbeat._running.remove(self)
        thread, self._thread = self._thread, None
        self._stopped.set()
        thread.join()
        if not Heartbeat._running and self._is_handled():
            signal.signal(self._signal, signal.SIG_DFL)

    @staticmethod
    def _handle(_number: int, interrupted: FrameType | None) -> None:
        for frame, _ in traceback.walk_stack(interrupted):
            if str(frame.f_globals.get("__name__")).startswith(_NOT_INTERRUPTED):
                return
        for heartbeat in list(Heartbeat._running):
            heartbeat._beat()  # noqa: SLF001

    def _is_handled(self) -> bool:
        return signal.getsignal(self._signal) is Heartbeat._handle

    def _run(self) -> None:
        while not self._stopped.wait(_PERIOD) and self._is_handled():
            if sys.platform == "win32":
                _thread.interrupt_main(self._signal)
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, self._signal)
