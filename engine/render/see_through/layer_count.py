"""Chooses how many layers to peel, from how many the last frames turned out to have."""

from collections import deque
from collections.abc import Hashable

import numpy as np

from engine.gpu.queries import Query
from engine.maths.arrays import Floats

_SPARE_LAYERS = 2  # for what comes into view before the GPU's next answer does
_FRAMES_WAITING = 4
_FRAMES_REMEMBERED = 120
_JUMP = 0.25  # of a mesh's distance. It moves further across the view in a frame at a camera cut


class LayerCount:
    """Remembers the queries of one view's last frames. It never waits for their answers."""

    def __init__(self) -> None:
        self._subject: Hashable = None
        self._corners: Floats = np.zeros((2, 3, 0))
        self._waiting: deque[list[Query]] = deque()
        self._found: int | None = None
        self._chosen: deque[int] = deque(maxlen=_FRAMES_REMEMBERED)

    @property
    def most_of_late(self) -> int:
        """The most layers that one of the last frames peeled."""
        return max(self._chosen, default=0)

    def follow(self, subject: Hashable, corners: Floats) -> None:
        """Forget what was learnt if the `subject` is new, or a mesh has jumped across the view.

        `corners` has two of each mesh's box in the camera's space, with the shape (2, 3, n).
        """
        if subject != self._subject or _has_jumped(self._corners, corners):
            self._found = None
            self._waiting.clear()
        self._subject, self._corners = subject, corners

    def choose(self, most: int) -> int:
        """Return how many layers to peel, up to `most`."""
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


def _has_jumped(before: Floats, now: Floats) -> bool:
    if before.shape != now.shape:
        return True
    moves, distances = np.abs([now - before, now]).max(axis=(1, 2))
    return bool((moves > _JUMP * distances).any())
