"""Runs the engine's systems and a game's own processors, in the order of their priorities."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import esper

from engine.core.errors import unknown
from engine.render.pass_runner import PassRunner
from engine.render.render_pass import RenderPass, check_slots
from engine.world import journal


class ScheduledSystem(NamedTuple):
    """One of the engine's systems. main_loop.py lists them all."""

    name: str  # as `App.add_system` and `Stats.system_ms` have it
    priority: int  # esper runs higher ones first
    processor: esper.Processor


class Schedule:
    """Keeps the engine's systems in whichever esper world is current, and runs that world."""

    def __init__(self, passes: PassRunner) -> None:
        self.passes = passes
        self.systems: dict[str, esper.Processor] = {}
        self._priorities: dict[str, int] = {}
        self._names: dict[int, str] = {}  # by priority

    def set_systems(self, systems: Iterable[ScheduledSystem]) -> None:
        for name, priority, processor in systems:
            self.systems[name], self._priorities[name] = processor, priority
            self._names[priority] = name

    def install(self) -> None:
        """Put the engine's systems in the current world, unless it has them."""
        if not any(self._name(processor) for processor in journal.processors()):
            for name, system in self.systems.items():
                esper.add_processor(system, self._priorities[name])

    def uninstall(self) -> None:
        """Take the engine's systems out of the current world."""
        for system in self.systems.values():
            if esper.get_processor(type(system)) is system:
                esper.remove_processor(type(system))

    def add(self, processor: esper.Processor, before: str | None, after: str | None) -> None:
        """Add a game's processor next to one of the engine's systems, or after the scripts."""
        if not isinstance(processor, esper.Processor):
            raise TypeError(f"a system must be an instance of esper.Processor, not {processor!r}")
        if before and after:
            raise ValueError("give a system `before` or `after`, not both")
        neighbour = before or after or ("lit" if isinstance(processor, RenderPass) else "scripts")
        if neighbour not in self._priorities:
            raise ValueError(unknown("system", neighbour, self._priorities))
        priority = self._priorities[neighbour] + (1 if before else -1)
        self._check_pass(processor, priority)
        esper.add_processor(processor, priority)

    def run(
        self, dt: float, report_error: Callable[[Exception], object], *, held: bool
    ) -> dict[str, float]:
        """Run every processor, as `esper.process` does. Returns their times in milliseconds.

        An error in the engine's "transforms" system or a later one is raised. Any other goes to
        `report_error`, which may raise it. While the sandbox has the game `held`, the scripts are
        skipped, and so are the game's processors that come before "visibility".
        """
        journal.finish_deletions()
        times: dict[str, float] = {}
        processors, start = journal.processors(), time.perf_counter()
        for processor, process in self.passes.steps(
            processors, processors, self._priorities["hud"]
        ):
            own = self._name(processor)
            is_early = processor.priority > self._priorities["visibility"]
            if held and (own == "scripts" or (is_early and not own)):
                continue
            try:
                process(dt)
            except Exception as error:
                if own and processor.priority <= self._priorities["transforms"]:
                    raise
                report_error(error)
            name, end = own or type(processor).__name__, time.perf_counter()
            times[name], start = times.get(name, 0) + 1000 * (end - start), end
        return times

    def _check_pass(self, processor: esper.Processor, priority: int) -> None:
        """Raise if a processor is a render pass that could not draw at this priority."""
        if not isinstance(processor, RenderPass):
            return
        if priority >= self._priorities["visibility"]:
            raise ValueError(
                f'{type(processor).__name__} draws, so it must come after "visibility"'
            )
        passes = [it for it in journal.processors() if isinstance(it, RenderPass)]
        place = sum(it.priority >= priority for it in passes)
        check_slots(processor, [*passes[:place], processor, *passes[place:]])

    def _name(self, processor: esper.Processor) -> str | None:
        """Return the name of one of the engine's systems, or None for a game's processor."""
        name = self._names.get(processor.priority)
        return name if name and self.systems[name] is processor else None
