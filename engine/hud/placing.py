"""Works out the rectangle of each widget in one tree."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.components import Crosshair, HudBar, HudBox, HudImage, HudText
from engine.components.hud import ANCHORS
from engine.components.hud_controls import Widget
from engine.components.record import fields_of
from engine.core import limits
from engine.hud import control_shapes
from engine.hud.child_sizes import ChildSizes, Size
from engine.hud.rect import Rect
from engine.hud.text_metrics import Fonts
from engine.hud.tree import Edge, WidgetTree

_MIDDLE = ANCHORS["center"]
_ACROSS = {"stretch": 0.5, "start": 0, "center": 0.5, "end": 1}
_BAR_WIDTH = 160  # in points, as are the next two
_MARGIN = 16  # between wrapped text and the side of the window
_GUTTER = 12  # for a scroll bar
_MOST_ROOMS = 8  # widths for which a box's children stay measured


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
    """Lays out trees of widgets in a window. It remembers sizes, until told to `forget` them."""

    def __init__(self, tree: WidgetTree, fonts: Fonts, window: Rect, pixel_ratio: float) -> None:
        self._tree, self._fonts, self._window, self._ratio = tree, fonts, window, pixel_ratio
        # By box, and then by the room that it or its children have, and whether they stretch.
        self._sizes: dict[int, dict[float, Size]] = {}
        self._children: dict[int, dict[tuple[float, bool], ChildSizes]] = {}
        self._depth = 0

    def forget(self, edges: Iterable[Edge]) -> None:
        """Forget the sizes of the entities that have changed."""
        for entity, parent in edges:
            self._sizes.pop(entity, None)
            if len(rooms := self._children.get(parent or 0, {})) > _MOST_ROOMS:
                rooms.clear()
            for sizes in rooms.values():
                sizes.unmeasured.add(entity)

    def place_one(self, path: list[int]) -> list[Placed]:
        """Return what `place` would for the last entity of a path from a root."""
        following = dict(itertools.pairwise([*path, 0]))
        return [it for it in self.place(path[0], following) if it.entity == path[-1]]

    def place(self, root: int, following: Mapping[int, int] | None = None) -> list[Placed]:
        """Return the widgets of a tree that are shown, or that hold children.

        With `following`, each entity lays out only the child that it names, or none for 0.
        """
        tree, placed, self._depth = self._tree, list[Placed](), 0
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
                    only = following[entity] if following else None
                    if is_parent and isinstance(widget, HudBox):
                        pending += [(it, item, at) for it, at in self._cells(item, widget, only)]
                    elif is_parent:
                        children = tree.children[entity] if only is None else filter(None, [only])
                        pending += [(it, item, None) for it in children]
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
        if entity in self._tree.labels and not fills:
            is_above = getattr(widget, "above", None) is not None
            if anchor == _MIDDLE or is_above:
                if (point := self._tree.labels.point_of(entity)) is None:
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

    def _measure(self, entity: int, widget: Widget, room: float) -> Size:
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
            if room not in (known := self._sizes.setdefault(entity, {})):
                known[room] = self._measure_box(entity, widget, room)
            return known[room]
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

    def _measure_box(self, entity: int, box: HudBox, room: float) -> Size:
        ratio, padding = self._ratio, 2 * box.padding * self._ratio
        room = min((box.width or math.inf) * ratio, room)
        self._depth += 1
        limits.HUD_DEPTH.check(self._depth, "the HUD")
        sizes = self._child_sizes(entity, box, max(room - padding, 0), fills=False)
        self._depth -= 1
        gaps = box.gap * ratio * max(len(sizes.entities) - 1, 0)
        widths, heights = sizes.lengths
        if box.direction == "row":
            width, height = sum(widths) + gaps, max(heights, default=0)
            height += _GUTTER * ratio * (width + padding > room + 0.5)
        else:
            width, height = max(widths, default=0), sum(heights) + gaps
            most = min((box.height or math.inf) * ratio, self._window.height)
            width += _GUTTER * ratio * (height + padding > most + 0.5)
        width = room if box.width else min(width + padding, room)
        return width, box.height * ratio if box.height else height + padding

    def _child_sizes(self, entity: int, box: HudBox, room: float, fills: bool) -> ChildSizes:
        """Return the sizes of a box's children. With `fills`, stretching uses up the room."""
        is_column, stretches = box.direction == "column", fills and box.align == "stretch"
        sizes = self._measure_children(entity, room, stretches=stretches and is_column)
        if is_column:
            return sizes
        gaps, widths = box.gap * self._ratio * (len(sizes.entities) - 1), {}
        spare = room - gaps - sum(sizes.lengths[0])
        if spare < 0:  # what can wrap gives up room, and the rest scrolls
            total = sum(map(sizes.width_of, sorted(sizes.wrapping)))
            factor = max(1 + spare / (total or 1), 0.25)
            widths = {it: sizes.width_of(it) * factor for it in sizes.wrapping}
        elif stretches:
            widths = {it: sizes.width_of(it) + spare / len(sizes.flexible) for it in sizes.flexible}
        widgets = self._tree.widgets
        fitted = {it: (to, self._measure(it, widgets[it][0], to)[1]) for it, to in widths.items()}
        return sizes.resized(fitted) if fitted else sizes

    def _measure_children(self, entity: int, room: float, *, stretches: bool) -> ChildSizes:
        """Return the sizes that a box's children ask for, or are stretched to."""
        tree, rooms = self._tree, self._children.setdefault(entity, {})
        if (sizes := rooms.get((room, stretches))) is None:
            sizes = rooms[room, stretches] = ChildSizes(tree.children.get(entity, ()))
        for child in sorted(sizes.unmeasured):
            sizes.remove(child)
            if tree.parent_of(child) == entity and _is_visible(widget := tree.widgets[child][0]):
                width, height = self._measure(child, widget, room)
                if getattr(widget, "width", 0) is None:
                    width, sizes.flexible[child] = room if stretches else width, None
                    if isinstance(widget, HudText | HudBox):
                        sizes.wrapping[child] = None
                sizes.add(child, (width, height))
        sizes.unmeasured = set()
        return sizes

    def _cells(self, placed: Placed, box: HudBox, only: int | None) -> list[tuple[int, Rect]]:
        """Return the rectangles of a box's children, or of `only` one. Note how it scrolls."""
        padding, gap, axis = (
            box.padding * self._ratio,
            box.gap * self._ratio,
            box.direction != "row",
        )
        inner = placed.rect.inset(padding, padding)

        def overflow() -> float:
            return sum(sizes.lengths[axis]) + gap * (len(sizes.entities) - 1) - inner[2 + axis]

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
        indices = range(len(sizes.entities))
        if only is not None:
            if (first := sizes.index(only)) is None:
                return []
            along += sum(sizes.lengths[axis][:first]) + gap * first
            indices = range(first, first + 1)
        for index in indices:
            child, size = sizes.entities[index], sizes.size_at(index)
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
