"""Finds the agents' paths in turn, a few milliseconds in each frame."""

from collections.abc import Callable

from engine.navigation import Job
from engine.navigation.pathfinder import Pathfinder

_SHARE = 270  # milliseconds of work for each second of the game
_LEAST, _MOST = 3, 10  # milliseconds in a frame


class Planner:
    """Runs a job for each entity in a queue, and carries it over to the next frame."""

    def __init__(self, pathfinder: Pathfinder) -> None:
        self._pathfinder = pathfinder
        self._queue: dict[int, Callable[[], Job[None]]] = {}
        self._job: Job[None] | None = None

    def ask(self, entity: int, plan: Callable[[], Job[None]]) -> None:
        """Put an entity's job in the queue, or in the place of one that it has there."""
        self._queue[entity] = plan

    def cancel(self, entity: int) -> None:
        """Take an entity's job out of the queue, if it has one there."""
        self._queue.pop(entity, None)

    def watch(self) -> None:
        """Look for changes to the colliders, even if no path has been asked for."""
        self._job = self._job or self._pathfinder.update()

    def work(self, dt: float) -> None:
        """Do one frame's share."""
        budget: float = min(max(dt * _SHARE, _LEAST), _MOST)
        while budget > 0 and (self._job or self._queue):
            self._job = self._job or self._next_job()
            if (cost := next(self._job, None)) is None:
                self._job = None
            budget -= cost or 0.05

    def _next_job(self) -> Job[None]:
        yield from self._pathfinder.update()
        if self._queue:
            yield from self._queue.pop(next(iter(self._queue)))()
