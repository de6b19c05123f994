"""Coroutines that wait for game time, for events or for each other."""

import contextlib
import heapq
import inspect
import itertools
from collections.abc import Callable, Coroutine, Generator, Iterable
from dataclasses import dataclass
from typing import Any

import esper

Wake = Callable[[Any], None]
_AWAITABLE = (
    "a game can await only app.wait, app.wait_for, tweens and tasks, and nothing of asyncio's"
)
_ROUNDING = 1e-9  # sixty sixtieths may add up to just under a second


@dataclass(frozen=True)
class Pause:
    """Awaiting it calls `arrange(wake)`, and gives what `wake` is then called with."""

    arrange: Callable[[Wake], object]

    def __await__(self) -> Generator["Pause", Any, Any]:
        return (yield self)


class Task:
    """A running coroutine or tween. Await it to wait until it ends or is cancelled.

    Its error is raised in whatever awaits it; if nothing does, in the frame.
    """

    def __init__(
        self, coroutine: Coroutine[Any, Any, Any], entity: int | None, running: "_Running"
    ) -> None:
        self._coroutine, self._entity, self._running = coroutine, entity, running
        self._result: Any = None
        self._error: Exception | None = None
        self._is_heard = False  # its error
        self._waiting: list[Wake] = []
        self._is_inside = False
        running.add(self)

    @property
    def done(self) -> bool:
        return self not in self._running.tasks

    def cancel(self) -> None:
        """Stop it where it waits, and run its `finally` blocks. It is safe to repeat."""
        if not self.done:
            self._running.discard(self)
            if not self._is_inside:
                self._end()

    def __await__(self) -> Generator[Pause, Any, Any]:
        if not self.done:
            yield Pause(self._waiting.append)
        if self._error:
            self._is_heard = True
            raise self._error
        return self._result

    def _wake(self, value: object = None) -> None:
        if self._entity is not None and not esper.entity_exists(self._entity):
            self.cancel()
        if self.done:
            return
        self._is_inside = True
        try:
            pause = self._coroutine.send(value)
            while not isinstance(pause, Pause):
                pause = self._coroutine.throw(TypeError(_AWAITABLE))
        except StopIteration as stop:
            self._result = stop.value
            self._running.discard(self)
        except Exception as error:
            if str(error) == "no running event loop":
                error.add_note(_AWAITABLE)
            self._error = error
            self._running.discard(self)
        except BaseException:
            self._running.discard(self)
            raise
        finally:
            self._is_inside = False
        if self.done:
            self._end()
        else:
            pause.arrange(self._wake)
        if self._error and not self._is_heard:
            raise self._error

    def _end(self) -> None:
        self._coroutine.close()
        with contextlib.ExitStack() as wakes:  # so that one that raises strands no other
            while self._waiting:
                wakes.callback(self._waiting.pop(), None)


class _Running:
    def __init__(self) -> None:
        self.tasks: dict[Task, None] = {}
        self.by_entity: dict[int, dict[Task, None]] = {}

    def add(self, task: Task) -> None:
        self.tasks[task] = None
        if task._entity is not None:
            self.by_entity.setdefault(task._entity, {})[task] = None

    def discard(self, task: Task) -> None:
        self.tasks.pop(task, None)
        if task._entity in self.by_entity:
            self.by_entity[task._entity].pop(task, None)
            if not self.by_entity[task._entity]:
                del self.by_entity[task._entity]


class Tasks:
    """A waiting task costs nothing in a frame."""

    def __init__(self) -> None:
        self.time = 0.0
        self._running = _Running()
        self._alarms: list[tuple[float, int, Wake]] = []  # a heap
        self._set_this_frame: list[tuple[float, int, Wake]] = []
        self._order = itertools.count()

    def start(self, coroutine: Coroutine[Any, Any, Any], entity: int | None = None) -> Task:
        """It runs at once, up to its first wait."""
        if not inspect.iscoroutine(coroutine):
            raise TypeError(
                f"start needs a call of an `async def`, such as start(blink()), not {coroutine!r}"
            )
        task = Task(coroutine, entity, self._running)
        task._wake()
        return task

    def call(self, handler: Callable[..., object], *values: object) -> None:
        """A handler may be async."""
        result = handler(*values)
        if inspect.iscoroutine(result):
            self.start(result)
        elif inspect.isgenerator(result):
            raise TypeError(f"{result.__name__} has a `yield`: write `async def`, and `await`")

    def sleep(self, seconds: float) -> Pause:
        """Until a later frame, at least."""
        due = self.time + seconds - _ROUNDING
        return Pause(lambda wake: self._set_this_frame.append((due, next(self._order), wake)))

    def entities(self) -> list[int]:
        return list(self._running.by_entity)

    def end_with(self, entities: Iterable[int]) -> None:
        for entity in entities:
            for task in list(self._running.by_entity.get(entity, ())):
                task.cancel()

    def begin_frame(self, dt: float) -> None:
        self.time += dt
        while self._set_this_frame:
            heapq.heappush(self._alarms, self._set_this_frame.pop())

    def wake_due(self) -> None:
        while self._alarms and self._alarms[0][0] <= self.time:
            heapq.heappop(self._alarms)[2](None)

    def close(self) -> None:
        for task in self._running.tasks:
            task._waiting.clear()  # or cancelling one would let the next carry on
        while self._running.tasks:
            next(iter(self._running.tasks)).cancel()
        self._alarms, self._set_this_frame = [], []
