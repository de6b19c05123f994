"""Defines `Rect`, the place of a widget or of a part of one."""

from typing import NamedTuple

_FARTHEST = 2**24


class Rect(NamedTuple):
    """A rectangle, in pixels from the window's bottom left."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def top(self) -> float:
        return self.y + self.height

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height

    def inset(self, x: float, y: float) -> "Rect":
        """Return it with this much taken off each side. A negative amount grows it."""
        width, height = max(self.width - 2 * x, 0), max(self.height - 2 * y, 0)
        return Rect(self.x + x, self.y + y, width, height)

    def within(self, other: "Rect") -> "Rect":
        """Return the part of it that is also in another. That may have no area."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, top = min(self.right, other.right), min(self.top, other.top)
        return Rect(x, y, max(right - x, 0), max(top - y, 0))

    def place(self, size: tuple[float, float], anchor: tuple[float, float]) -> "Rect":
        """Return a rectangle of this size at an anchor of this one."""
        x = self.x + (self.width - size[0]) * anchor[0]
        return Rect(x, self.y + (self.height - size[1]) * anchor[1], *size)

    def whole(self) -> tuple[int, int, int, int]:
        """Return it in whole pixels, within the range that GL takes."""
        x, y, width, height = (round(min(max(it, -_FARTHEST), _FARTHEST)) for it in self)
        return x, y, width, height
