"""Runs the native decoders in a child process, so that a damaged file can crash only that.

The process starts when it is first needed, and ends soon after the last file. A shipped game has
no Python to start, so it starts itself: see engine/pyinstaller/rthooks.
"""

import atexit
import contextlib
import json
import math
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.resources.codecs import native
from engine.resources.codecs.native import Arrays

_IDLE_SECONDS = 3
_NICENESS = 5  # a quarter of a core that the game wants too
_MOST_SECONDS = 120  # to start, or for one file: a decoder that takes longer is stuck
CRASHED = "it is damaged, and crashed or stalled its decoder"


class Job(NamedTuple):
    """Holds some data to decode, and its decoder's other arguments."""

    data: bytes | memoryview
    options: Sequence[Any] = ()


class DecoderProcess:
    """Calls the functions of native.py in one child process, for one thread at a time.

    One that `yields_cpu` has a lower priority than the game.
    """

    def __init__(self, *, yields_cpu: bool = False) -> None:
        self.is_closed, self._yields_cpu = False, yields_cpu
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._idle: threading.Timer | None = None

    def decode(
        self, decoder: str, jobs: Sequence[Job], extra_seconds: float = 0
    ) -> list[Arrays | str]:
        with self._lock:
            if self._idle:
                self._idle.cancel()
            if self._child and self._child.poll() is not None:
                self.stop()
            if not (child := self._child or self._start()) and self.is_closed:
                return [CRASHED] * len(jobs)
            if not child:
                return [native.decode(decoder, bytes(it.data), list(it.options)) for it in jobs]
            deadline = _after(_MOST_SECONDS + extra_seconds, child.kill)
            results: list[Arrays | str] = []
            try:
                results.extend(_exchange(child, decoder, jobs))
            except BaseException as error:  # after an interrupt too, a reply is left half read
                self.stop()
                if not isinstance(error, OSError | EOFError | ValueError):
                    raise
            finally:
                deadline.cancel()
            return results + [CRASHED] * (len(jobs) - len(results))

    def stop_when_idle(self) -> None:
        with self._lock:
            if self._idle:
                self._idle.cancel()
            self._idle = _after(_IDLE_SECONDS, self.stop) if self._child else None

    def close(self) -> None:
        """End the process for good, even while another thread waits for its answer."""
        self.is_closed = True
        if child := self._child:
            child.kill()
        self.stop()

    def stop(self) -> None:
        with self._lock:
            if child := self._child:
                self._child = None
                with contextlib.suppress(OSError), child:  # which closes its pipes, and waits
                    child.kill()

    def _start(self) -> "subprocess.Popen[bytes] | None":
        """Start the process, or return None if this Python cannot start another."""
        if self.is_closed or not (command := _command()):
            return None
        flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # these are only on Windows
        flags |= getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) * self._yields_cpu
        with contextlib.suppress(OSError):
            self._child = child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                creationflags=flags,
            )
            if self._yields_cpu:
                _lower_priority(child.pid)
            deadline, greeting = _after(_MOST_SECONDS, child.kill), None
            try:
                greeting = child.stdout and child.stdout.read(len(native.READY))
            finally:  # after an interrupt too, or the greeting would be read as a reply
                deadline.cancel()
                if greeting != native.READY:
                    self.stop()
        return self._child


def _command() -> list[str] | None:
    """Return the command that runs `native.serve`, or None if there is none."""
    if getattr(sys, "frozen", False):
        # Without the hook that sets this, the command would start the game again.
        flag = getattr(sys, "_gloam_decoder_flag", None)
        return [sys.executable, flag] if flag else None
    return [sys.executable, "-P", native.__file__, *map(str, sys.path)] if sys.executable else None


def _lower_priority(process: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            own = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, process, own + _NICENESS)


def _after(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


def _exchange(
    child: "subprocess.Popen[bytes]", decoder: str, jobs: Sequence[Job]
) -> Iterator[Arrays | str]:
    """Send one request, and yield the arrays or the error's text that each job gives."""
    requests, replies = child.stdin, child.stdout
    assert requests
    assert replies

    def read(length: int) -> bytes:
        if len(received := replies.read(length)) < length:
            raise EOFError
        return received

    def read_array(kind: str, shape: list[int]) -> Any:
        return np.frombuffer(read(np.dtype(kind).itemsize * math.prod(shape)), kind).reshape(shape)

    requests.write(native.framed([decoder, [(len(it.data), it.options) for it in jobs]]))
    requests.writelines(it.data for it in jobs)
    requests.flush()
    for _ in jobs:
        header = json.loads(read(*native.LENGTH.unpack(read(native.LENGTH.size))))
        if isinstance(header, str):
            yield header
        else:
            yield {name: read_array(*form) for name, form in header.items()}


_process = DecoderProcess()
atexit.register(_process.stop)


def decode_each(decoder: str, jobs: Sequence[Job]) -> list[Arrays | str]:
    """Return each job's arrays, or the text of its error, from a function in native.py.

    They take one round trip. A job that crashes the decoder fails those after it too.
    """
    try:
        return _process.decode(decoder, jobs) if jobs else []
    finally:
        _process.stop_when_idle()


def decode_natively(decoder: str, data: bytes) -> Arrays:
    """Return what a function in native.py makes of a file. Raises ValueError if it fails."""
    [result] = decode_each(decoder, [Job(data)])
    if isinstance(result, str):
        raise ValueError(result)
    return result
