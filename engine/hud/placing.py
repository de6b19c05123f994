"""Works out the rectangle of each widget in one tree."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.components import Crosshair, HudBar, HudBox, HudImage, HudText
from engine.components.hud import ANCHORS
from engine.components.hud_controls import Widget
from engine.components.record import fields_of
from engine.core import limits
from engine.hud import control_shapes
from engine.hud.rect import Rect
from engine.hud.text_metrics import Fonts
from engine.hud.tree import WidgetTree

_Size = tuple[float, float]
_MIDDLE = ANCHORS["center"]
_ACROSS = {"stretch": 0.5, "start": 0, "center": 0.5, "end": 1}
_BAR_WIDTH = 160  # in points, as are the next two
_MARGIN = 16  # between wrapped text and the side of the window
_GUTTER = 12  # for a scroll bar


class Scrolling(NamedTuple):
    """Describes a box whose children do not fit, in pixels."""

    axis: int  # 0 in a row, and 1 in a column
    view: Rect  # where its children show
    track: Rect  # of its scroll bar
    offset: float
    most: float

    @property
    def thumb(self) -> Rect:
        """The part of the scroll bar that moves."""
        size, seen = list(self.track[2:]), self.view[2 + self.axis]
        size[self.axis] *= max(seen / (seen + self.most), 0.1)
        along = self.offset / self.most
        return self.track.place((size[0], size[1]), (along, 1 - along))


@dataclass(eq=False, slots=True)
class Placed:
    """A widget and its rectangle. A tree gets new ones whenever it is laid out."""

    entity: int
    widget: Widget
    rect: Rect
    clip: Rect  # the part of the window in which it can show
    order: tuple[float, int, int, int, int]  # layer, newest entity above it, depth, entity, kind
    boxes: tuple["Placed", ...]  # those that it is in, from the outermost
    wrap: float | None = None  # the width at which its text wraps
    scrolling: Scrolling | None = None

    def holds(self, x: float, y: float) -> bool:
        return self.rect.holds(x, y) and self.clip.holds(x, y)


class Placer:
    """Lays out trees of widgets in a window. It is made for one layout, and remembers sizes."""

    def __init__(self, tree: WidgetTree, fonts: Fonts, window: Rect, pixel_ratio: float) -> None:
        self._tree, self._fonts, self._window, self._ratio = tree, fonts, window, pixel_ratio
        self._sizes: dict[tuple[int, float], _Size] = {}
        self._depth = 0

    def place(self, root: int) -> list[Placed]:
        """Return the widgets of a tree that are shown, or that hold children."""
        tree, placed = self._tree, list[Placed]()
        # Each entity, the widget that it is in, and its cell if that is a box.
        pending: list[tuple[int, Placed | None, Rect | None]] = [(root, None, None)]
        while pending:
            entity, parent, cell = pending.pop()
            if not _is_visible(tree.widgets[entity][0]):
                continue
            for index, widget in enumerate(tree.widgets[entity]):
                is_parent = not index and entity in tree.children
                if not (_is_visible(widget) and (widget.opacity or is_parent)):
                    continue
                if item := self._place_widget(entity, widget, index, parent, cell):
                    placed.append(item)
                    if is_parent and isinstance(widget, HudBox):
                        pending += [(it, item, at) for it, at in self._cells(item, widget)]
                    elif is_parent:
                        pending += [(it, item, None) for it in tree.children[entity]]
        return placed

    def _place_widget(
        self, entity: int, widget: Widget, index: int, parent: Placed | None, cell: Rect | None
    ) -> Placed | None:
        area = cell or (parent.rect if parent else self._window)
        anchor = ANCHORS[getattr(widget, "anchor", "center")]
        right, up = (it * self._ratio for it in getattr(widget, "offset", (0, 0)))
        fills = isinstance(widget, HudImage) and widget.fill
        if cell:
            room = cell.width
        elif isinstance(widget, HudText):
            margins = 0 if parent else _MARGIN * self._ratio * (2 if anchor[0] == 0.5 else 1)
            room = _room(area.width, anchor[0], right) - margins if widget.wrap else math.inf
        else:
            room = _room(self._window.width, anchor[0], 0 if parent else right)
        width, height = area[2:] if fills else self._measure(entity, widget, room)
        if cell and not isinstance(widget, HudText | HudImage | Crosshair):
            width, height = cell[2:]
        elif isinstance(widget, HudBox):
            height = min(height, _room(self._window.height, anchor[1], 0 if parent else up))
        if self._tree.is_label(entity) and not fills:
            is_above = getattr(widget, "above", None) is not None
            if anchor == _MIDDLE or is_above:
                if (point := self._tree.point_of(entity)) is None:
                    return None
                area = Rect(*point, 0, 0)
        x, y, *_ = area.place((width, height), anchor)
        layer, newest, depth, *_ = parent.order if parent else (0, 0, 0)
        order = layer + widget.layer, max(newest, entity), depth + 1, entity, index
        clip, boxes = (parent.clip, parent.boxes) if parent else (self._window, ())
        if parent and cell:
            clip = clip.within(parent.scrolling.view) if parent.scrolling else clip
            boxes += (parent,)
        wrap = self._wrap(widget, room) if isinstance(widget, HudText) else None
        rect = Rect(x + right, y + up, width, height)
        return Placed(entity, widget, rect, clip, order, boxes, wrap)

    def _measure(self, entity: int, widget: Widget, room: float) -> _Size:
        """Return the size that a widget asks for, given the most width that it can have."""
        ratio = self._ratio
        if isinstance(widget, HudText):
            metrics = self._fonts.of(widget, ratio)
            return metrics.size(widget.text, self._wrap(widget, room)) if widget.text else (0, 0)
        if isinstance(widget, HudImage):
            image: Any = fields_of(HudImage)["image"].resource(widget)  # type: ignore[attr-defined]
            width, height = widget.size or (image.size if image else (1, 1))
            return width * ratio, height * ratio
        if isinstance(widget, Crosshair):
            pixels = max(round(widget.size * ratio), 1)
            return pixels + pixels % 2, pixels + pixels % 2
        if isinstance(widget, HudBox):
            if (entity, room) not in self._sizes:
                self._sizes[entity, room] = self._measure_box(entity, widget, room)
            return self._sizes[entity, room]
        if isinstance(widget, HudBar):
            size = _BAR_WIDTH * ratio, widget.height * ratio
        else:
            size = control_shapes.natural_size(widget, self._fonts.of(widget, ratio))
        return min(widget.width * ratio if widget.width else size[0], room), size[1]

    def _wrap(self, widget: HudText, room: float) -> float | None:
        limit = min((widget.width or math.inf) * self._ratio, max(round(room, 3), 1))
        if limit == math.inf or self._fonts.of(widget, self._ratio).width(widget.text) <= limit:
            return None
        return limit

    def _measure_box(self, entity: int, box: HudBox, room: float) -> _Size:
        ratio, padding = self._ratio, 2 * box.padding * self._ratio
        room = min((box.width or math.inf) * ratio, room)
        self._depth += 1
        limits.HUD_DEPTH.check(self._depth, "the HUD")
        sizes = self._child_sizes(entity, box, max(room - padding, 0), fills=False).values()
        self._depth -= 1
        gaps = box.gap * ratio * max(len(sizes) - 1, 0)
        widths, heights = [0, *(it[0] for it in sizes)], [0, *(it[1] for it in sizes)]
        if box.direction == "row":
            width, height = sum(widths) + gaps, max(heights)
            height += _GUTTER * ratio * (width + padding > room + 0.5)
        else:
            width, height = max(widths), sum(heights) + gaps
            most = min((box.height or math.inf) * ratio, self._window.height)
            width += _GUTTER * ratio * (height + padding > most + 0.5)
        width = room if box.width else min(width + padding, room)
        return width, box.height * ratio if box.height else height + padding

    def _child_sizes(self, entity: int, box: HudBox, room: float, fills: bool) -> dict[int, _Size]:
        """Return the sizes of a box's children. With `fills`, stretching uses up the room."""
        firsts = ((it, self._tree.widgets[it][0]) for it in self._tree.children.get(entity, ()))
        widgets = {child: widget for child, widget in firsts if _is_visible(widget)}
        sizes = {child: self._measure(child, widget, room) for child, widget in widgets.items()}
        widths = {}
        flexible = [it for it in widgets if getattr(widgets[it], "width", 0) is None]
        stretches = fills and box.align == "stretch"
        if box.direction == "column":
            widths = dict.fromkeys(flexible if stretches else (), room)
        else:
            gaps = box.gap * self._ratio * (len(sizes) - 1)
            spare = room - gaps - sum(width for width, _ in sizes.values())
            if spare < 0:  # what can wrap gives up room, and the rest scrolls
                flexible = [it for it in flexible if isinstance(widgets[it], HudText | HudBox)]
                total = sum(sizes[it][0] for it in flexible)
                factor = max(1 + spare / (total or 1), 0.25)
                widths = {it: sizes[it][0] * factor for it in flexible}
            elif stretches:
                widths = {it: sizes[it][0] + spare / len(flexible) for it in flexible}
        for child, width in widths.items():
            sizes[child] = width, self._measure(child, widgets[child], width)[1]
        return sizes

    def _cells(self, placed: Placed, box: HudBox) -> list[tuple[int, Rect]]:
        """Return the rectangles of a box's children, and note in `placed` how it scrolls."""
        padding, gap, axis = (
            box.padding * self._ratio,
            box.gap * self._ratio,
            box.direction != "row",
        )
        inner = placed.rect.inset(padding, padding)

        def overflow() -> float:
            return sum(it[axis] + gap for it in sizes.values()) - gap - inner[2 + axis]

        sizes = self._child_sizes(placed.entity, box, inner.width, fills=True)
        along = 0.0
        if overflow() > 0.5:
            gutter = _GUTTER * self._ratio
            if axis:
                track = Rect(inner.right - gutter, inner.y, gutter, inner.height)
                inner = inner._replace(width=max(inner.width - gutter, 0))
            else:
                track = inner._replace(height=gutter)
                inner = Rect(inner.x, inner.y + gutter, inner.width, max(inner.height - gutter, 0))
            sizes = self._child_sizes(placed.entity, box, inner.width, fills=True)
            most, spill = max(overflow(), 1), min(padding / 2, 4 * self._ratio)
            along = -min(round(box.scroll * self._ratio), most)
            placed.scrolling = Scrolling(axis, inner.inset(-spill, -spill), track, -along, most)
        cells, across = [], _ACROSS[box.align]
        for child, size in sizes.items():
            x, y, width, height = inner.place(size, (across, 1 - across))
            x, y = (x, inner.top - along - height) if axis else (inner.x + along, y)
            cells.append((child, Rect(x, y, width, height)))
            along += size[axis] + gap
        return cells


def _is_visible(widget: Widget) -> bool:
    return isinstance(widget, Crosshair) or widget.visible


def _room(length: float, anchor: float, offset: float) -> float:
    """Return the most length that stays inside `length`, at an anchor and an offset along it."""
    room = length - abs(offset) * (2 if anchor == 0.5 else 1)
    return room if room > length / 4 else length  # it is sliding in or out, and keeps its size
