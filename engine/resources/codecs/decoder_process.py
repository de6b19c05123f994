"""Runs the native image decoders in a child process, so that a damaged file can crash only that.

The process starts when it is first needed, and ends soon after the last image. A shipped game has
no Python to start, so it starts itself: see engine/pyinstaller/rthooks.
"""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.resources.codecs import native

_IDLE_SECONDS = 3
_MOST_SECONDS = 120  # to start, or for one image: a decoder that takes longer is stuck


class _DecoderProcess:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._idle: threading.Timer | None = None

    def decode(self, decoder: str, data: bytes) -> NDArray[Any]:
        with self._lock:
            if self._idle:
                self._idle.cancel()
            if self._child and self._child.poll() is not None:
                self.stop()
            if not (child := self._child or self._start()):
                return _decode_here(decoder, data)
            deadline = _after(_MOST_SECONDS, child.kill)
            try:
                result = _exchange(child, decoder, data)
            except BaseException as error:  # after an interrupt too, a reply is left half read
                self.stop()
                if isinstance(error, OSError | EOFError):
                    raise ValueError("it is damaged, and crashed or stalled its decoder") from None
                raise
            finally:
                deadline.cancel()
            if isinstance(result, str):
                raise ValueError(result)
            return result

    def stop_when_idle(self) -> None:
        with self._lock:
            if self._idle:
                self._idle.cancel()
            self._idle = _after(_IDLE_SECONDS, self.stop) if self._child else None

    def stop(self) -> None:
        with self._lock:
            if child := self._child:
                self._child = None
                with contextlib.suppress(OSError), child:  # which closes its pipes, and waits
                    child.kill()

    def _start(self) -> "subprocess.Popen[bytes] | None":
        """Start the process, or return None if this Python cannot start another."""
        if not (command := _command()):
            return None
        with contextlib.suppress(OSError):
            self._child = child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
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


def _after(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


def _exchange(child: "subprocess.Popen[bytes]", decoder: str, data: bytes) -> NDArray[Any] | str:
    """Send a request, and return the array or the error's message that comes back."""
    requests, replies = child.stdin, child.stdout
    assert requests
    assert replies

    def read(length: int) -> bytes:
        if len(received := replies.read(length)) < length:
            raise EOFError
        return received

    requests.writelines([native.REQUEST.pack(decoder.encode(), len(data)), data])
    requests.flush()
    kind, *shape = native.REPLY.unpack(read(native.REPLY.size))
    if not (kind := kind.rstrip(b"\0")):
        return read(shape[0]).decode()
    scalar = np.dtype(kind.decode())
    return np.frombuffer(read(scalar.itemsize * int(np.prod(shape))), scalar).reshape(shape)


def _decode_here(decoder: str, data: bytes) -> NDArray[Any]:
    try:
        return native.DECODERS[decoder](data)
    except Exception as error:  # the libraries raise many kinds
        raise ValueError(str(error)) from None


_process = _DecoderProcess()
atexit.register(_process.stop)


def decode_natively(decoder: str, data: bytes) -> NDArray[Any]:
    """Return what one of `native.DECODERS` makes of a file. Raises ValueError if it fails."""
    try:
        return _process.decode(decoder, data)
    finally:
        _process.stop_when_idle()
