"""Keeps the sizes of one box's children, so that only those that changed are measured again."""

import bisect
from collections.abc import Iterable

Size = tuple[float, float]


class ChildSizes:
    """Holds the children that are shown, oldest first, with their widths and heights."""

    def __init__(self, unmeasured: Iterable[int] = ()) -> None:
        self.unmeasured = set(unmeasured)
        self.entities: list[int] = []
        self.lengths: tuple[list[float], list[float]] = [], []  # by axis
        self.flexible: dict[int, None] = {}  # those with no width of their own
        self.wrapping: dict[int, None] = {}  # and those of them that can give up room

    def index(self, child: int) -> int | None:
        """Return a child's place in the lists, or None if it is not shown."""
        index = bisect.bisect_left(self.entities, child)
        return index if self.entities[index : index + 1] == [child] else None

    def size_at(self, index: int) -> Size:
        return self.lengths[0][index], self.lengths[1][index]

    def add(self, child: int, size: Size) -> None:
        index = bisect.bisect_left(self.entities, child)
        self.entities.insert(index, child)
        for lengths, length in zip(self.lengths, size, strict=True):
            lengths.insert(index, length)

    def remove(self, child: int) -> None:
        """Forget a child, if it was shown."""
        if (index := self.index(child)) is not None:
            del self.entities[index], self.lengths[0][index], self.lengths[1][index]
            self.flexible.pop(child, None)
            self.wrapping.pop(child, None)

    def width_of(self, child: int) -> float:
        return self.lengths[0][bisect.bisect_left(self.entities, child)]

    def resized(self, sizes: dict[int, Size]) -> "ChildSizes":
        """Return a copy in which some of the children have other sizes."""
        copy = ChildSizes()
        copy.entities, copy.lengths = self.entities, (self.lengths[0][:], self.lengths[1][:])
        for child, size in sizes.items():
            index = bisect.bisect_left(self.entities, child)
            copy.lengths[0][index], copy.lengths[1][index] = size
        return copy
