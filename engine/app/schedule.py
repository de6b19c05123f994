"""The order of a frame, and running it."""

import time
from collections.abc import Callable

import esper

from engine.core.errors import unknown
from engine.world import journal

# esper runs higher priorities first. A processor added with none has 0: it runs after the scripts,
# and what it moves shows in the same frame.
PRIORITIES = {
    "input": 200,
    "scripts": 100,
    "physics": -25,
    "animation": -50,
    "flashlight": -100,
    "transforms": -200,
    "sound": -250,
    "visibility": -300,
    "shadows": -400,
    "fog": -500,
    "occlusion": -550,
    "lit": -600,
    "post": -650,
    "hud": -675,
    "overlay": -700,
    "sandbox": -750,
}
_NAMES = {priority: name for name, priority in PRIORITIES.items()}


class Schedule:
    def __init__(self) -> None:
        self.systems: dict[str, esper.Processor] = {}

    def install(self) -> None:
        """Put the engine's systems in the current world, unless it has them."""
        if not any(self._name(processor) for processor in journal.processors()):
            for name, system in self.systems.items():
                esper.add_processor(system, PRIORITIES[name])

    def uninstall(self) -> None:
        for system in self.systems.values():
            if esper.get_processor(type(system)) is system:
                esper.remove_processor(type(system))

    def add(self, processor: esper.Processor, before: str | None, after: str | None) -> None:
        if not isinstance(processor, esper.Processor):
            raise TypeError(f"a system must be an instance of esper.Processor, not {processor!r}")
        if before and after:
            raise ValueError("give a system `before` or `after`, not both")
        neighbour = before or after or "scripts"
        if neighbour not in PRIORITIES:
            raise ValueError(unknown("system", neighbour, PRIORITIES))
        esper.add_processor(processor, PRIORITIES[neighbour] + (1 if before else -1))

    def run(
        self, dt: float, report_error: Callable[[Exception], object], *, held: bool
    ) -> dict[str, float]:
        """What `esper.process` does, with each processor timed in milliseconds.

        The errors of all but the systems that draw go to `forgive`, which may raise them. While
        the game is `held`, its own code runs only where it can do no more than draw.
        """
        journal.finish_deletions()
        times: dict[str, float] = {}
        for processor in journal.processors():
            start, own = time.perf_counter(), self._name(processor)
            is_early = processor.priority > PRIORITIES["visibility"]
            if held and (own == "scripts" or (is_early and not own)):
                continue
            try:
                processor.process(dt)
            except Exception as error:
                if own and processor.priority <= PRIORITIES["transforms"]:
                    raise
                report_error(error)
            name = own or type(processor).__name__
            times[name] = times.get(name, 0) + 1000 * (time.perf_counter() - start)
        return times

    def _name(self, processor: esper.Processor) -> str | None:
        name = _NAMES.get(processor.priority)
        return name if name and self.systems[name] is processor else None
