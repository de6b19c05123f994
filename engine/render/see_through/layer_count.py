"""Chooses how many layers to peel, from how many the last frames turned out to have."""

from collections import deque
from collections.abc import Hashable

from engine.gpu.queries import Query

_SPARE_LAYERS = 2  # for what comes into view before the GPU's next answer does
_FRAMES_WAITING = 4
_FRAMES_REMEMBERED = 120


class LayerCount:
    """Remembers the queries of one view's last frames. It never waits for their answers."""

    def __init__(self) -> None:
        self._subject: Hashable = None
        self._waiting: deque[list[Query]] = deque()
        self._found: int | None = None
        self._chosen: deque[int] = deque(maxlen=_FRAMES_REMEMBERED)

    @property
    def most_of_late(self) -> int:
        """The most layers that one of the last frames peeled."""
        return max(self._chosen, default=0)

    def choose(self, most: int, subject: Hashable) -> int:
        """Return how many layers to peel, up to `most`. A new `subject` voids what was learnt."""
        if subject != self._subject:
            self._subject, self._found = subject, None
            self._waiting.clear()
        while self._waiting and self._waiting[0][-1].passed is not None:
            passed = [bool(query.passed) for query in self._waiting.popleft()]
            self._found = None if all(passed) else sum(passed)
        count = most if self._found is None else min(self._found + _SPARE_LAYERS, most)
        self._chosen.append(count)
        return count

    def note(self, queries: list[Query]) -> None:
        """Take this frame's queries, which say for each layer whether it held anything."""
        if len(self._waiting) < _FRAMES_WAITING:
            self._waiting.append(queries)
