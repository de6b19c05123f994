"""Runs the engine's systems and a game's own processors, in the order of their priorities."""

import bisect
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import esper

from engine.core.errors import unknown
from engine.gpu.device import Device
from engine.render.pass_runner import PassRunner
from engine.render.render_pass import RenderPass, check_slots
from engine.world import journal


class ScheduledSystem(NamedTuple):
    """One of the engine's systems. main_loop.py lists them all."""

    name: str  # as `App.add_system` and `Stats.system_ms` have it
    priority: int  # esper runs higher ones first
    processor: esper.Processor


class Schedule:
    """Keeps the engine's systems in whichever esper world is current, and runs that world.

    A game's own processors belong to one world, and so does its replacing of the engine's.
    """

    def __init__(self, passes: PassRunner, device: Device) -> None:
        self.passes, self._device = passes, device
        self.systems: dict[str, esper.Processor] = {}  # the engine's, even those that are replaced
        self.is_drawing = False  # whether the system that is running comes after "visibility"
        self._priorities: dict[str, int] = {}
        self._names: dict[int, str] = {}  # by the processor's id
        self._replaced: dict[str, dict[str, esper.Processor | None]] = {}  # by world, then name

    def set_systems(self, systems: Iterable[ScheduledSystem]) -> None:
        for name, priority, processor in systems:
            self.systems[name], self._priorities[name] = processor, priority
            self._names[id(processor)] = name

    def install(self) -> None:
        """Put the engine's systems in the current world, unless it has them."""
        if any(id(processor) in self._names for processor in journal.live_processors()):
            return
        if len(self._replaced.get(esper.current_world, ())) < len(self.systems):
            self._replaced.pop(esper.current_world, None)  # it was a deleted world of that name
            for name, system in self.systems.items():
                esper.add_processor(system, self._priorities[name])

    def uninstall(self) -> None:
        """Take the engine's systems out of the current world."""
        self._replaced.pop(esper.current_world, None)
        journal.set_processors([it for it in journal.processors() if id(it) not in self._names])

    def name_of(self, processor: esper.Processor) -> str:
        """Return the name of one of the engine's systems, or a game's processor's class name."""
        return self._names.get(id(processor)) or type(processor).__name__

    def named(self, name: str) -> list[esper.Processor]:
        """Return the current world's processors of this name. Raises ValueError if it has none.

        The name of one of the engine's systems also finds the processor that has replaced it.
        """
        if not isinstance(name, str):
            raise TypeError(f'a system\'s name is a string, such as "flashlight", not {name!r}')
        replaced, processors = self._replaced.get(esper.current_world, {}), journal.processors()
        found = [it for it in processors if self.name_of(it) == name or it is replaced.get(name)]
        if not found and name in self.systems:
            raise ValueError(f"the system {name!r} has been removed")
        if not found:
            raise ValueError(unknown("system", name, dict.fromkeys(map(self.name_of, processors))))
        return found

    def add(self, processor: esper.Processor, before: str | None, after: str | None) -> None:
        """Add a game's processor next to another system, or after the scripts."""
        _check_processor(processor)
        if before and after:
            raise ValueError("give a system `before` or `after`, not both")
        neighbour = before or after or ("lit" if isinstance(processor, RenderPass) else "scripts")
        processors = journal.live_processors()
        if neighbour in self._priorities:
            priority = self._priorities[neighbour] + (1 if before else -1)
            place = bisect.bisect_right(processors, -priority, key=lambda it: -it.priority)
        else:
            other = self.named(neighbour)[0 if before else -1]
            priority, place = other.priority, _index(processors, other) + bool(after)
        self._prepare(processor, priority, processors, place)
        journal.insert_processor(place, processor)

    def replace(self, name: str, processor: esper.Processor | None) -> esper.Processor | None:
        """Put a processor, or none, in the place of the systems of a name. Return the first."""
        processors = journal.processors()
        replaced = self._replaced.setdefault(esper.current_world, {})
        own = self.systems.get(name) if isinstance(name, str) else None
        is_vacant = own and not any(it is replaced.get(name, own) for it in processors)
        old = [] if is_vacant else self.named(name)
        others = [it for it in processors if not any(it is gone for gone in old)]
        priority = old[0].priority if old else self._priorities[name]
        if processor is None:
            journal.set_processors(others)
        else:
            _check_processor(processor)
            if any(it is processor for it in others):
                raise ValueError(f"that {type(processor).__name__} is one of the systems already")
            ahead = sum(it.priority >= priority for it in others)
            place = _index(processors, old[0]) if old else ahead
            self._prepare(processor, priority, others, place)
            journal.set_processors([*others[:place], processor, *others[place:]])
        for each, holder in replaced.items():
            if any(holder is gone for gone in old):
                replaced[each] = processor
        if own:
            replaced[name] = processor
        return next(iter(old), None)

    def run(
        self,
        systems: list[esper.Processor],
        dt: float,
        report_error: Callable[[Exception], object],
        *,
        held: bool,
    ) -> dict[str, float]:
        """Run some or all of the world's processors. Returns their times in milliseconds.

        An error in the engine's "transforms" system or a later one is raised. Any other goes to
        `report_error`, which may raise it. While the sandbox has the game `held`, the scripts are
        skipped, and so are the game's processors that come before "visibility".
        """
        journal.finish_deletions()
        device, labels, names, now = (
            self._device,
            self._device.labels,
            self._names,
            time.perf_counter,
        )
        times, start = dict[str, float](), now()
        last_pass, visibility = self._priorities["hud"], self._priorities["visibility"]
        try:
            for processor, process in self.passes.steps(
                systems, journal.processors(), (visibility, last_pass), names
            ):
                own = names.get(id(processor))
                if held and (own == "scripts" or (processor.priority > visibility and not own)):
                    continue
                labels.system = name = own or type(processor).__name__
                self.is_drawing = processor.priority < visibility
                try:
                    process(dt)
                except Exception as error:
                    if own and processor.priority <= self._priorities["transforms"]:
                        raise
                    report_error(error)
                finally:
                    # The engine's systems up to "visibility" call the game's scripts and handlers.
                    if not own or (device.is_shared and not self.is_drawing):
                        device.note_other_calls()
                end = now()
                times[name], start = times.get(name, 0.0) + 1000.0 * (end - start), end
        finally:
            labels.system, self.is_drawing = "", False
        return times

    def _prepare(
        self,
        processor: esper.Processor,
        priority: int,
        others: Sequence[esper.Processor],
        place: int,
    ) -> None:
        """Give a processor its priority, unless it could not draw at this place among `others`."""
        if isinstance(processor, RenderPass):
            if priority >= self._priorities["visibility"]:
                name = type(processor).__name__
                raise ValueError(f'{name} draws, so it must come after "visibility"')
            if id(processor) not in self._names:
                processors = *others[:place], processor, *others[place:]
                check_slots(processor, [it for it in processors if isinstance(it, RenderPass)])
        processor.priority = priority


def _check_processor(processor: object) -> None:
    if not isinstance(processor, esper.Processor):
        raise TypeError(f"a system must be an instance of esper.Processor, not {processor!r}")


def _index(processors: Sequence[esper.Processor], wanted: esper.Processor) -> int:
    """Find a processor by identity, since two that are dataclasses may be equal."""
    return next(index for index, it in enumerate(processors) if it is wanted)
