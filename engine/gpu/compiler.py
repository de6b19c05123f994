"""Keeps the programs that are being compiled in the background, until they are ready."""

import contextlib
import time
from collections.abc import Callable, Container, Hashable, Iterator
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from engine.gpu.buffers import Layout
from engine.gpu.device import Device
from engine.gpu.linkers import Linker, PendingProgram, Skips
from engine.gpu.placeholders import Placeholders
from engine.gpu.programs import Program, Source, check_sources, is_linked
from engine.gpu.warm_up import TextureKinds, WarmUp, WarmUpDraw

_Key = TypeVar("_Key", bound=Hashable)
_POLL_PERIOD = 0.005  # seconds


class Postponed(BaseException):
    """Ends the `draw` of a game's pass that would read what a skipped draw left."""


class Compiler(Generic[_Key]):
    """Compiles programs at once, or while `may_skip`, in the background with its `linker`.

    It puts each finished program in `programs`. One that fails in the background is compiled again
    when it is next asked for, so its error comes from the pass that needs it, if any still does.
    """

    def __init__(
        self,
        device: Device,
        programs: dict[_Key, Program],
        stages_of: Callable[[_Key], tuple[Source, Source]],
    ) -> None:
        self._device, self._programs, self._stages_of = device, programs, stages_of
        self._warmed = WeakKeyDictionary[Program, set[WarmUpDraw]]()
        self._keys: dict[int, _Key] = {}  # by the name of the program, during a rehearsal
        self._placeholders, self._warm_up = Placeholders(device), WarmUp(device)
        self.linker: Linker | None = None  # only a window has one
        self.may_skip = False  # whether a draw may be left out, for want of its program
        self.may_substitute = False  # whether a simpler program may stand in for that one
        self.skippable_passes: Container[str] = ()  # those of a game's whose draws may be left out
        self.postponed_passes = frozenset[str]()  # those of them that must not run for now
        self.is_discarding: Callable[[], bool] = bool  # whether the passes will run again
        self.skips: Skips = {}  # since someone cleared it
        self.pending: dict[_Key, PendingProgram] = {}
        self.failed: set[_Key] = set()  # in the background
        self.on_wait: Callable[[float], object] = float  # called with the fraction that is ready

    def compile(self, stages: tuple[Source, Source]) -> Program:
        """Return a new program, or raise GraphicsError with the driver's log."""
        return Program(self._device, self._placeholders, *stages)

    def check(self, key: _Key) -> None:
        """Raise GraphicsError with the driver's log, if a program's shaders have a mistake."""
        check_sources(self._device, *self._stages_of(key))

    def get(self, key: _Key) -> Program | PendingProgram:
        """Return a program that is not in `programs`, or what stands in for it."""
        device = self._device
        is_allowed = not device.is_in_games_pass or device.labels.system in self.skippable_passes
        if self.linker and self.may_skip and is_allowed and key not in self.failed:
            return self._pending(key)
        if key in self.pending:
            self._wait_for([key])
        if key not in self._programs:
            self._programs[key] = self.compile(self._stages_of(key))
        return self._programs[key]

    @contextlib.contextmanager
    def skipping_nothing(self) -> Iterator[None]:
        """Return a context for draws whose result is read or kept."""
        before = self.may_skip, self.may_substitute, self._device.skip_any_draw
        self.may_skip, self.may_substitute, self._device.skip_any_draw = False, False, None
        try:
            yield
        finally:
            self.may_skip, self.may_substitute, self._device.skip_any_draw = before

    def refuse_to_read_skips(self) -> None:
        """Raise `Postponed` if a game's pass is drawing, in a picture that will be redrawn."""
        system = self._device.labels.system
        if not (self._device.is_in_games_pass and self.may_skip):
            return
        if any(system == it for it, _ in self.skips):
            self.skips.setdefault((system, False), set())  # which a frame cannot do without
        if self.is_discarding():
            raise Postponed

    def is_compiling_for(self, program: Program, textures: TextureKinds) -> bool:
        """Return whether a finished program is being compiled again, to read such textures."""
        copies = (it for key, it in self.pending.items() if self._programs.get(key) is program)
        if (copy := next(copies, None)) is None:
            return False
        names = program.uniforms
        read = {it for it in textures if it[0] in names}
        if any(read <= draw.textures for draw in self._warmed.get(program, ())):
            return False
        copy.is_needed = True
        return True

    def rehearse(self, is_on: bool) -> None:
        """Start or stop skipping every draw, to find those that finished programs have not made.

        Mesa's software renderer compiles a program again for each state and each kind of texture.
        """
        self._device.skip_draw = self._device.skip_any_draw = self._rehearse if is_on else None
        is_needed = is_on and self._device.driver.tuning.compiler_threads
        self._keys = {it.name: key for key, it in self._programs.items()} if is_needed else {}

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

    def wait(self, *, for_all: bool = False, programs: Container[PendingProgram] = ()) -> None:
        """Wait for all programs, or for some, which then go ahead of the others."""
        self._wait_for([key for key, it in self.pending.items() if for_all or it in programs])

    def close(self) -> None:
        if self.linker:
            self.linker.close()
            self.linker = None

    def _pending(self, key: _Key) -> PendingProgram:
        if key not in self.pending:
            self.pending[key] = PendingProgram(self._device, self._stages_of(key), self.skips)
        return self.pending[key]

    def _rehearse(self, layout: Layout) -> None:
        if (key := self._keys.get(self._device.program)) is not None:
            program = self._programs[key]
            draw = WarmUpDraw.of(self._device, layout, program.textures)
            if draw not in self._warmed.get(program, ()):
                self._pending(key).note(draw)

    def _wait_for(self, keys: list[_Key]) -> None:
        if not (self.linker and keys):
            return
        for key in keys:
            self.pending[key].is_needed = self.pending[key].is_awaited = True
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
                self._finish(key, pending)
                yield True

    def _finish(self, key: _Key, pending: PendingProgram) -> None:
        device, name = self._device, pending.name
        if key in self._programs:  # the copy has filled the driver's cache
            device.delete("Program", name)
        elif is_linked(device.gl, name):
            self._programs[key] = Program(device, self._placeholders, *pending.stages, linked=name)
        else:
            device.delete("Program", name)
            self.failed.add(key)
            return
        program = self._programs[key]
        draws = {it.as_read_by(program) for it in pending.draws}
        self._warmed.setdefault(program, set()).update(draws)
        # Between two passes, and not inside one, whose target and state it would change.
        if not device.labels.system:
            self._warm_up.draw(program, draws)
