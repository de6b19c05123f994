"""Runs coroutines that wait for game time, for events or for each other."""

import contextlib
import functools
import inspect
import itertools
from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import esper

from engine.scripting.timers import SHORTEST, Cancel, Timers

Wake = Callable[[Any], None]
StandIns = Mapping["Task", Coroutine[Any, Any, Any]]  # what runs in the place of each held task
_wait_numbers = itertools.count()
_AWAITABLE = (
    "a game can await only app.wait, app.wait_for, tweens and tasks, and nothing of asyncio's"
)


@dataclass(frozen=True)
class Pause:
    """A Pause is a point at which a task is suspended.

    Awaiting it calls `arrange(wake)`, which returns a function that cancels the wait. The await
    gives the value that `wake` is called with.
    """

    arrange: Callable[[Wake], Cancel]

    def __await__(self) -> Generator["Pause", Any, Any]:
        return (yield self)


class Task:
    """A Task is a running coroutine or tween. `App.start` and `App.tween` return one.

    Await it to wait until it ends and get its result, which is None if it was cancelled. An error
    in it is raised in whatever awaits it, or if nothing does, in the frame.
    """

    def __init__(self, state: "_TaskState") -> None:
        self._own_state = state

    @property
    def _state(self) -> "_TaskState":
        return self._own_state.stand_in or self._own_state

    @property
    def done(self) -> bool:
        """Whether it has finished, failed or been cancelled."""
        return self._state.done

    def cancel(self) -> None:
        """Stop it where it is waiting, and run its `finally` blocks. It is safe to repeat.

        Tweens and tasks that it started go on running.
        """
        self._state.cancel()

    def __await__(self) -> Generator[Pause, Any, Any]:
        return self._state.wait_for_end()


class _TaskState:
    """The engine's side of a Task: it resumes the coroutine, and wakes the tasks that await it."""

    def __init__(
        self,
        coroutine: Coroutine[Any, Any, Any],
        entity: int | None,
        running: "_RunningTasks",
        is_wanted: Callable[[], bool] | None,
    ) -> None:
        self._coroutine, self.entity, self._running = coroutine, entity, running
        self._result: Any = None
        self._error: Exception | None = None
        self._is_error_delivered = False
        self.waiters: dict[Wake, None] = {}
        self._is_wanted = is_wanted
        self._cancel_wait: Cancel | None = None
        self._is_executing = False
        self._pause: Pause | None = None
        self.wait_number = 0  # tells which of two tasks began its present wait first
        self.stand_in: _TaskState | None = None  # what its Task acts on while it is held
        running.add(self)

    @property
    def done(self) -> bool:
        return self not in self._running.tasks

    def cancel(self) -> None:
        """Stop it where it waits, and run its `finally` blocks. It is safe to repeat."""
        if not self.done:
            self._running.discard(self)
            if not self._is_executing:
                self._end()

    def wait_for_end(self) -> Generator[Pause, Any, Any]:
        if not self.done:
            yield Pause(self._add_waiter)
        if self._error:
            self._is_error_delivered = True
            raise self._error
        return self._result

    def _add_waiter(self, wake: Wake) -> Cancel:
        self.waiters[wake] = None
        return functools.partial(self.waiters.pop, wake, None)

    def resume(self, value: object = None) -> None:
        """Run the coroutine to its next wait. `value` is what its last await gives."""
        self._cancel_wait = None
        is_orphan = self.entity is not None and not esper.entity_exists(self.entity)
        if is_orphan or (self._is_wanted and not self._is_wanted()):
            self.cancel()
        if self.done:
            return
        self._is_executing = True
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
            self._is_executing = False
        if self.done:
            self._end()
        else:
            self._pause, self.wait_number = pause, next(_wait_numbers)
            self._cancel_wait = pause.arrange(self.resume)
        if self._error and not self._is_error_delivered:
            raise self._error

    def hold(self, stand_in: Coroutine[Any, Any, Any], running: "_RunningTasks") -> None:
        """Stop waiting, so that nothing resumes it, and run another coroutine in its place."""
        if self._cancel_wait:
            self._cancel_wait()
        self._cancel_wait = None
        self.stand_in = _TaskState(stand_in, self.entity, running, self._is_wanted)
        self.stand_in.resume()

    def release(self) -> None:
        """Wait again for what it was waiting for before `hold`."""
        self.stand_in = None
        if self._pause:
            self._cancel_wait = self._pause.arrange(self.resume)

    def _end(self) -> None:
        if self._cancel_wait:
            self._cancel_wait()
        self._cancel_wait = self._is_wanted = self._pause = None
        self._coroutine.close()
        with contextlib.ExitStack() as wakes:  # wakes the rest even if one of them raises
            while self.waiters:
                wakes.callback(self.waiters.popitem()[0], None)


class _RunningTasks:
    """Holds the tasks that have not ended, and indexes them by their entities."""

    def __init__(self) -> None:
        self.tasks: dict[_TaskState, None] = {}
        self.by_entity: dict[int, dict[_TaskState, None]] = {}

    def add(self, task: _TaskState) -> None:
        self.tasks[task] = None
        if task.entity is not None:
            self.by_entity.setdefault(task.entity, {})[task] = None

    def discard(self, task: _TaskState) -> None:
        self.tasks.pop(task, None)
        if task.entity in self.by_entity:
            self.by_entity[task.entity].pop(task, None)
            if not self.by_entity[task.entity]:
                del self.by_entity[task.entity]


class Tasks:
    """Runs a level's coroutines. A waiting task costs nothing in a frame."""

    def __init__(self) -> None:
        self.timers = Timers()
        self._running = _RunningTasks()
        self._held: tuple[_RunningTasks, float] | None = None  # and the time of `hold`
        self._starts_since_sweep = 0  # of tasks that have an entity

    @property
    def time(self) -> float:
        return self.timers.time

    def start(
        self,
        coroutine: Coroutine[Any, Any, Any],
        entity: int | None = None,
        is_wanted: Callable[[], bool] | None = None,
    ) -> Task:
        """Run a coroutine up to its first wait, and return its Task.

        It is cancelled, and not resumed, once the entity is gone or `is_wanted` returns False.
        """
        if not inspect.iscoroutine(coroutine):
            raise TypeError(
                f"start needs a call of an `async def`, such as start(blink()), not {coroutine!r}"
            )
        self._starts_since_sweep += entity is not None
        task = _TaskState(coroutine, entity, self._running, is_wanted)
        task.resume()
        return Task(task)

    def call(self, handler: Callable[..., object], *values: object) -> None:
        """Call a handler. If it is async, start it as a task."""
        result = handler(*values)
        if inspect.iscoroutine(result):
            self.start(result)
        elif inspect.isgenerator(result):
            raise TypeError(f"{result.__name__} has a `yield`: write `async def`, and `await`")

    def sleep(self, seconds: float) -> Pause:
        """Return a wait of this much game time. The shortest waits last until the next frame."""
        if seconds < SHORTEST:
            return Pause(lambda wake: self.timers.call_next_frame(functools.partial(wake, None)))
        return self.sleep_until(self.timers.start_of(seconds) + seconds)

    def sleep_until(self, time: float) -> Pause:
        """Return a wait that ends at this game time, in seconds."""
        return Pause(lambda wake: self.timers.call_at(time, functools.partial(wake, None)))

    def entities(self) -> list[int]:
        """Return the entities that have running tasks."""
        return list(self._running.by_entity)

    def end_with(self, entities: Iterable[int]) -> None:
        """Cancel the tasks of these entities."""
        for entity in entities:
            for task in list(self._running.by_entity.get(entity, ())):
                task.cancel()

    @property
    def count(self) -> int:
        return len(self._running.tasks)

    def hold(self, stand_ins: StandIns) -> None:
        """Set the running tasks aside until `release`, since no coroutine can be wound back.

        Meanwhile each one's Task stands for its stand-in, or else for a wait that never ends.
        """
        held, self._running = self._running, _RunningTasks()
        self._held = held, self.time
        by_state = {task._state: it for task, it in stand_ins.items()}  # noqa: SLF001
        for task in held.tasks:
            task.hold(by_state.get(task) or _wait_for_ever(), self._running)

    def release(self) -> None:
        """Set the clock back and let the held tasks wait again. Call `cancel_all` first."""
        if self._held:
            (self._running, self.timers.time), self._held = self._held, None
            for task in sorted(self._running.tasks, key=lambda it: it.wait_number):
                task.release()

    def begin_frame(self, dt: float) -> None:
        self.timers.begin_frame(dt)

    def wake_due(self) -> None:
        """Resume the tasks whose waits are over."""
        # The scene does not report the end of an entity that it never saw. Sweeping for those only
        # after many starts keeps the cost constant for each task.
        if self._starts_since_sweep > len(self._running.by_entity) // 4:
            self._starts_since_sweep = 0
            self.end_with(it for it in self.entities() if not esper.entity_exists(it))
        self.timers.call_due()

    def cancel_all(self) -> None:
        """Cancel every task that is not held, even if one raises."""
        for task in self._running.tasks:
            task.waiters.clear()  # otherwise cancelling a task would resume those that await it
        errors = []
        while self._running.tasks:
            try:
                next(iter(self._running.tasks)).cancel()
            except Exception as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def close(self) -> None:
        """Cancel every task."""
        self.cancel_all()
        self.release()
        self.cancel_all()


async def _wait_for_ever() -> None:
    await Pause(lambda wake: lambda: None)
