"""The order of a frame, and running it."""

import time

import esper

from engine.errors import unknown
from engine.world import journal

# esper runs higher priorities first. A processor added with none has 0: it runs after the scripts,
# and what it moves shows in the same frame.
PRIORITIES = {
    "input": 200,
    "scripts": 100,
    "animation": -50,
    "flashlight": -100,
    "transforms": -200,
    "visibility": -300,
    "shadows": -400,
    "fog": -500,
    "occlusion": -550,
    "lit": -600,
    "post": -650,
    "overlay": -700,
}


class Schedule:
    def __init__(self, systems: dict[str, esper.Processor]) -> None:
        self._systems = systems
        self._names = {id(system): name for name, system in systems.items()}

    def install(self) -> None:
        """Put the engine's systems in the current world, unless it has them."""
        if not any(id(processor) in self._names for processor in journal.processors()):
            for name, system in self._systems.items():
                esper.add_processor(system, PRIORITIES[name])

    def uninstall(self) -> None:
        for system in self._systems.values():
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

    def run(self, dt: float) -> dict[str, float]:
        """What `esper.process` does, with each processor timed in milliseconds."""
        journal.finish_deletions()
        times: dict[str, float] = {}
        for processor in journal.processors():
            start = time.perf_counter()
            processor.process(dt)
            name = self._names.get(id(processor), type(processor).__name__)
            times[name] = times.get(name, 0) + 1000 * (time.perf_counter() - start)
        return times
