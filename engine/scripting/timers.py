"""A level's clock, and the callbacks that are scheduled on it."""

import functools
import heapq
import itertools
from collections.abc import Callable

SHORTEST = 0.001  # seconds. A shorter wait lasts a frame, or a loop of them could stall the game
ROUNDING = 1e-9  # sixty sixtieths may add up to just under a second

Cancel = Callable[[], object]


class Timers:
    """Calls each callback in the first frame that reaches its time, earliest first.

    A frame ends a little after that time. A timer that the callback sets counts from the time that
    was due and not from the frame's, so a chain of timers keeps its pace at any frame rate.
    """

    def __init__(self) -> None:
        self.time = 0.0
        self._due_time: float | None = None  # of the callback that is running
        self._callbacks: dict[int, Callable[[], object]] = {}  # by ticket
        self._heap: list[tuple[float, int]] = []  # times and tickets, some of them cancelled
        self._next_frame: dict[int, Callable[[], object]] = {}
        self._this_frame: dict[int, Callable[[], object]] = {}
        self._tickets = itertools.count()

    def start_of(self, seconds: float) -> float:
        """Return the time from which a wait of this length counts, if it begins now."""
        return self.time if self._due_time is None or seconds < SHORTEST else self._due_time

    def call_at(self, time: float, callback: Callable[[], object]) -> Cancel:
        """Schedule a callback at a level time. Return a function that cancels it."""
        self._callbacks[ticket := next(self._tickets)] = callback
        heapq.heappush(self._heap, (time, ticket))
        return functools.partial(self._cancel, ticket)

    def call_next_frame(self, callback: Callable[[], object]) -> Cancel:
        """Schedule a callback for the next frame. Return a function that cancels it."""
        self._next_frame[ticket := next(self._tickets)] = callback
        return functools.partial(self._cancel, ticket)

    def begin_frame(self, dt: float) -> None:
        """Advance the clock by `dt` seconds."""
        self.time += dt
        if self._next_frame:
            self._this_frame |= self._next_frame
            self._next_frame = {}

    def call_due(self) -> None:
        """Call the callbacks that waited for this frame, then those whose time has come."""
        for ticket in list(self._this_frame):
            if callback := self._this_frame.pop(ticket, None):
                callback()
        self._this_frame = {}
        while self._heap and self._heap[0][0] <= self.time + ROUNDING:
            time, ticket = heapq.heappop(self._heap)
            if callback := self._callbacks.pop(ticket, None):
                self._due_time = time
                try:
                    callback()
                finally:
                    self._due_time = None

    def _cancel(self, ticket: int) -> None:
        for callbacks in (self._callbacks, self._next_frame, self._this_frame):
            callbacks.pop(ticket, None)
        if len(self._heap) > 2 * len(self._callbacks):
            self._heap = [timer for timer in self._heap if timer[1] in self._callbacks]
            heapq.heapify(self._heap)
