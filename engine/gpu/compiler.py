"""Keeps the programs that are being compiled in the background, until they are ready."""

import contextlib
import time
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar

from engine.gpu.device import Device
from engine.gpu.linkers import Linker, PendingProgram, Skip
from engine.gpu.placeholders import Placeholders
from engine.gpu.programs import Program, Source, is_linked
from engine.gpu.warm_up import WarmUp

_Key = TypeVar("_Key", bound=Hashable)
_POLL_PERIOD = 0.005  # seconds


class Compiler(Generic[_Key]):
    """Compiles programs at once, or while `may_skip`, in the background with its `linker`.

    It puts each finished program in `programs`. One that fails in the background is compiled again
    when it is next asked for, so its error comes from the pass that needs it, if any still does.
    """

    def __init__(self, device: Device, programs: dict[_Key, Program]) -> None:
        self._device, self._programs = device, programs
        self._placeholders, self._warm_up = Placeholders(device), WarmUp(device)
        self.linker: Linker | None = None  # only a window has one
        self.may_skip = False  # whether a draw may be left out, for want of its program
        self.may_substitute = False  # whether a simpler program may stand in for that one
        self.skips: set[Skip] = set()  # since someone cleared it
        self.pending: dict[_Key, PendingProgram] = {}
        self.failed: set[_Key] = set()  # in the background
        self.on_wait: Callable[[float], object] = float  # called with the fraction that is ready

    def compile(self, stages: tuple[Source, Source]) -> Program:
        """Return a new program, or raise GraphicsError with the driver's log."""
        return Program(self._device, self._placeholders, *stages)

    def get(
        self, key: _Key, stages: Callable[[], tuple[Source, Source]]
    ) -> Program | PendingProgram:
        """Return a program that is not in `programs`, or what stands in for it."""
        may_skip = self.may_skip and not self._device.is_in_games_pass and key not in self.failed
        if self.linker and may_skip:
            if key not in self.pending:
                self.pending[key] = PendingProgram(self._device, stages(), self.skips)
            return self.pending[key]
        if key in self.pending:
            self._wait_for([key])
        if key not in self._programs:
            self._programs[key] = self.compile(stages())
        return self._programs[key]

    @contextlib.contextmanager
    def skipping_nothing(self) -> Iterator[None]:
        """Return a context for draws whose result is read or kept."""
        before = self.may_skip, self.may_substitute
        self.may_skip = self.may_substitute = False
        try:
            yield
        finally:
            self.may_skip, self.may_substitute = before

    def submit(self) -> None:
        """Start on the programs that have been asked for, now that their draws are known."""
        for program in sorted(self.pending.values(), key=lambda it: not it.is_needed):
            if self.linker and not program.is_submitted:
                program.is_submitted = True
                self.linker.submit(program)

    def take_one(self) -> bool:
        """Bring one finished program into use, and return whether there was any.

        Its warm-up takes the driver a moment, so a frame takes only one.
        """
        keys = sorted(self.pending, key=lambda key: not self.pending[key].is_needed)
        return any(self._take_done(keys))

    def wait(self, *, for_all: bool = False) -> None:
        """Wait for the programs that a picture has gone without, or for all."""
        self._wait_for([key for key, it in self.pending.items() if for_all or it.is_needed])

    def close(self) -> None:
        if self.linker:
            self.linker.close()
            self.linker = None

    def _wait_for(self, keys: list[_Key]) -> None:
        if not (self.linker and keys):
            return
        for key in keys:
            self.pending[key].is_needed = True
        self.submit()
        self.linker.hurry(True)
        try:
            while left := [key for key in keys if key in self.pending]:
                self.on_wait(1 - len(left) / len(keys))
                if not any(self._take_done(left)):
                    time.sleep(_POLL_PERIOD)
        finally:
            self.linker.hurry(False)

    def _take_done(self, keys: list[_Key]) -> Iterator[bool]:
        """Bring the finished programs among `keys` into use, and yield True after each."""
        for key in keys:
            pending = self.pending[key]
            if self.linker and pending.is_submitted and self.linker.is_done(pending):
                del self.pending[key]
                if is_linked(self._device.gl, pending.name):
                    self._programs[key] = self._finished(pending)
                else:
                    self._device.delete("Program", pending.name)
                    self.failed.add(key)
                yield True

    def _finished(self, pending: PendingProgram) -> Program:
        device = self._device
        program = Program(device, self._placeholders, *pending.stages, linked=pending.name)
        # Between two passes, and not inside one, whose target and state it would change.
        if not device.labels.system:
            self._warm_up.draw(program, pending.draws)
        return program
