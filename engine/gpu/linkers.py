"""Compiles programs without making the main thread wait: in the driver, or on other threads."""

import contextlib
import ctypes
import math
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol
from weakref import WeakKeyDictionary

from engine.core.errors import GraphicsError
from engine.gpu.buffers import Layout
from engine.gpu.bundles import NO_UNIFORMS, Uniforms
from engine.gpu.device import GL, Device
from engine.gpu.placeholders import Placeholders
from engine.gpu.programs import Program, Source, is_linked, start_linking
from engine.gpu.warm_up import WarmUp, WarmUpDraw

_COMPLETION_STATUS = 0x91B1  # of KHR_parallel_shader_compile, which pyglet does not list
_MOST_WARM_UPS = 32  # draws of one program
# Mesa writes its cache on threads of low priority. They are given at least the first of these
# seconds for that, and in play up to the second.
_CACHING_SECONDS = 0.15, 30


class ThreadContext(Protocol):
    """A GL context that another thread may `enter` and `leave`."""

    gl: GL

    def enter(self) -> None: ...
    def leave(self) -> None: ...
    def close(self) -> None: ...


class PendingProgram:
    """Stands in for a program that is being compiled. A draw with it is noted, and skipped.

    It may also be a copy of a finished program, which is compiled for further `draws`.
    """

    is_current = False

    def __init__(self, device: Device, stages: tuple[Source, Source], skips: "Skips") -> None:
        self.name, self.stages = device.create("Program"), stages
        self.draws: dict[WarmUpDraw, None] = {}
        self.is_needed = False  # whether a picture has gone without it
        self.is_awaited = False  # whether the main thread is waiting for it
        self.is_submitted = False
        self.system = device.labels.system  # that first asked for it
        self._device, self._skips = device, skips
        self._uniforms = NO_UNIFORMS

    def use(self, own: Uniforms, shared: Uniforms = NO_UNIFORMS) -> None:
        self._uniforms, self._device.skip_draw = {**shared, **own}, self._skip

    def set(self, name: str, value: object) -> None:
        self._uniforms = {**self._uniforms, name: value}

    def note(self, draw: WarmUpDraw) -> None:
        """Note that a draw was skipped, and have the program compiled for it if there is time."""
        if not self._device.is_warming_up:
            self.is_needed = True
            skip = self._device.labels.system, draw.layout.slot_divisor is not None
            self._skips.setdefault(skip, set()).add(self)
        if not self.is_submitted and len(self.draws) < _MOST_WARM_UPS:
            self.draws[draw] = None

    def _skip(self, layout: Layout) -> None:
        self.note(WarmUpDraw.of(self._device, layout, {} if self.is_submitted else self._uniforms))


# The programs that were missed, by the system that drew and whether it drew a mesh.
Skips = dict[tuple[str, bool], set[PendingProgram]]


class Linker(Protocol):
    """Compiles and links programs in the background."""

    def submit(self, program: PendingProgram) -> None: ...
    def is_done(self, program: PendingProgram) -> bool: ...
    def hurry(self, is_waiting: bool) -> None:
        """Say whether the main thread is waiting, so that its core is free."""

    def close(self) -> None: ...


class DriverLinker:
    """Leaves the work to a driver that has KHR_parallel_shader_compile."""

    def __init__(self, device: Device) -> None:
        self._gl = device.gl

    def submit(self, program: PendingProgram) -> None:
        start_linking(self._gl, program.name, *program.stages)

    def is_done(self, program: PendingProgram) -> bool:
        self._gl.glGetProgramiv(program.name, _COMPLETION_STATUS, done := (ctypes.c_int * 1)())
        return bool(done[0])

    def hurry(self, is_waiting: bool) -> None:
        pass

    def close(self) -> None:
        pass


class ThreadLinker:
    """Links on threads whose contexts share the window's objects.

    One thread works all the time, and the others only while the main thread waits. Mesa's software
    renderer does most of its compiling at a program's first draw, so there the thread draws too,
    and the main thread finds that work in Mesa's cache. On a GPU it touches nothing but programs.
    """

    def __init__(self, device: Device, open_context: Callable[[], ThreadContext], threads: int):
        self._gl = device.gl
        self._changed = threading.Condition()
        self._queue: list[PendingProgram] = []
        self._finished_at = WeakKeyDictionary[PendingProgram, float]()
        self._needs_cache = device.driver.tuning.compiler_threads
        self._is_hurried = self._is_closed = False
        self._contexts: list[ThreadContext] = []
        self._threads: list[threading.Thread] = []
        try:
            for _ in range(threads):  # WGL may refuse to share while another thread has a context
                self._contexts.append(open_context())
            for index, context in enumerate(self._contexts):
                self._start(context, is_spare=index > 0)
        except GraphicsError:
            self.close()
            raise

    def submit(self, program: PendingProgram) -> None:
        self._gl.glFlush()  # another context may use an object only after this
        with self._changed:
            self._queue.append(program)
            self._changed.notify_all()

    def is_done(self, program: PendingProgram) -> bool:
        seconds = time.monotonic() - self._finished_at.get(program, math.inf)
        least, most = _CACHING_SECONDS if self._needs_cache else (0, 0)
        return seconds >= least and (self._is_hurried or seconds >= most or not _is_caching())

    def hurry(self, is_waiting: bool) -> None:
        with self._changed:
            self._is_hurried = is_waiting
            self._changed.notify_all()

    def close(self) -> None:
        """End the threads. Each first finishes the program that it is on."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for context in self._contexts:
            context.close()
        self._threads, self._contexts = [], []

    def _start(self, context: ThreadContext, *, is_spare: bool) -> None:
        entered, errors = threading.Event(), list[Exception]()

        def run() -> None:
            try:
                context.enter()
                device = Device(context.gl)  # which fails if WGL gave no context and no error
                entered.set()
                self._work(device, is_spare=is_spare)
            except Exception as error:
                errors.append(error)
            finally:
                entered.set()
                context.leave()

        thread = threading.Thread(target=run, name="gloam compiler", daemon=True)
        self._threads.append(thread)
        thread.start()
        entered.wait()  # two threads may not talk to an X server at once
        if errors:
            raise GraphicsError(f"a second thread cannot use OpenGL ({errors[0]})")

    def _work(self, device: Device, *, is_spare: bool) -> None:
        placeholders, warm_up = Placeholders(device), WarmUp(device)
        while pending := self._take(is_spare=is_spare):
            # The main thread makes the same calls, and reports what goes wrong.
            with contextlib.suppress(Exception):
                start_linking(device.gl, pending.name, *pending.stages)
                if is_linked(device.gl, pending.name) and self._needs_cache:
                    _fill_cache(device, placeholders, warm_up, pending)
            device.use_program(0)
            device.gl.glFinish()
            self._finished_at[pending] = time.monotonic()
        device.close()

    def _take(self, *, is_spare: bool) -> PendingProgram | None:
        """Wait for a program to compile, the most urgent first. Return None once closed."""

        def choice() -> PendingProgram | None:
            first = min(self._queue, key=lambda it: (-it.is_awaited, -it.is_needed), default=None)
            return first if first and (first.is_awaited or not is_spare) else None

        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or choice())
            if self._is_closed or not (chosen := choice()):
                return None
            self._queue.remove(chosen)
            return chosen


def _is_caching() -> bool:
    """Return whether one of Mesa's threads is writing its cache. Only Linux tells."""
    with contextlib.suppress(OSError):  # a thread may end meanwhile
        states = (it.read_bytes() for it in Path("/proc/self/task").glob("*/stat"))
        return any(re.search(rb"disk\$\d+\) [RD]", it) for it in states)
    return False


def _fill_cache(
    device: Device, placeholders: Placeholders, warm_up: WarmUp, pending: PendingProgram
) -> None:
    """Make each of a linked program's draws, so that Mesa compiles and caches it.

    Once Mesa has compiled a program for one draw, it files further ones under keys that no other
    context will look for. So each draw gets a copy of the program, which Mesa links from its cache.
    """
    program = Program(device, placeholders, *pending.stages, linked=pending.name)
    for draw in {it.as_read_by(program) for it in pending.draws}:
        copy = Program(device, placeholders, *pending.stages)
        warm_up.draw(copy, [draw])
        copy.delete()
