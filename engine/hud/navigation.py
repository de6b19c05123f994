"""Finds the control that an arrow key leads to, and scrolls boxes."""

from collections.abc import Iterable

from engine.components import HudBox
from engine.hud.layout import HudLayout
from engine.hud.placing import Placed

_WAYS = {"right": (0, 1), "left": (0, -1), "up": (1, 1), "down": (1, -1)}  # an axis and a sign


def neighbour(start: Placed, others: Iterable[Placed], way: str) -> Placed:
    """Return the nearest control in a direction. Past the top or bottom, it wraps round."""
    axis, sign = _WAYS[way]
    here, across = start.rect, 1 - axis
    ahead, behind = [], []
    for order, other in enumerate(others):
        there = other.rect
        along = (there.center[axis] - here.center[axis]) * sign
        aside = abs(there.center[across] - here.center[across])
        gap = abs(along) - (there[2 + axis] + here[2 + axis]) / 2
        miss = max(aside - (there[2 + across] + here[2 + across]) / 2 + 1, 0)
        if along > 0 and gap > -1 and (axis or miss <= gap):
            ahead.append((round(gap + 2 * miss), round(aside), order, other))
        elif gap > -1 and axis:
            behind.append((round(along), round(aside), order, other))
    return min(ahead or behind)[-1] if ahead or behind else start


def scroll_to(box: Placed, pixels: float, layout: HudLayout) -> bool:
    """Scroll a box to this far from its start, or as near as it goes. Return whether it moved."""
    if not (box.scrolling and isinstance(box.widget, HudBox)):
        return False
    pixels = min(max(pixels, 0), box.scrolling.most)
    box.widget.scroll = pixels / layout.display.pixel_ratio
    return abs(pixels - box.scrolling.offset) > 0.5


def scroll_by(boxes: Iterable[Placed], pixels: float, layout: HudLayout) -> bool:
    """Scroll the first of some boxes that can go this way. Return whether any could."""
    return any(scroll_to(it, it.scrolling.offset + pixels, layout) for it in boxes if it.scrolling)


def reveal(entity: int, layout: HudLayout) -> None:
    """Scroll the boxes that a control is in, so that it shows, with a hint of its neighbours."""
    control = layout.control(entity)
    for depth in reversed(range(len(control.boxes) if control else 0)):
        if control and (scrolling := (box := control.boxes[depth]).scrolling):
            view, rect = scrolling.view, control.rect
            spare = (view[2 + scrolling.axis] - rect[2 + scrolling.axis]) / 2
            margin = min(max(spare, 0), 2 * rect.height)
            rect = rect.inset(-margin, -margin)
            if scrolling.axis:
                before, after = rect.top - view.top, view.y - rect.y
            else:
                before, after = view.x - rect.x, rect.right - view.right
            scroll_to(box, scrolling.offset + (-before if before > 0 else max(after, 0)), layout)
            layout.catch_up()
            control = layout.control(entity)
