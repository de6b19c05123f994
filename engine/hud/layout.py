"""Keeps the HUD laid out. Only a tree of widgets in which something changed is laid out again."""

import itertools
import operator

import esper

from engine.components import Crosshair, HudBox
from engine.components.hud_controls import Control
from engine.core.display import Display
from engine.hud.labels import SightTest, View
from engine.hud.placing import Placed, Placer
from engine.hud.rect import Rect
from engine.hud.text_metrics import Fonts, TextMetrics
from engine.hud.tree import KINDS, WidgetTree
from engine.world.scene import Scene


class HudLayout:
    """Holds the place of every widget that is shown. It calls no GL.

    `update` lays out all that has changed. Between two updates, a game's question about one widget
    needs only `catch_up`, and is answered by laying out that widget and the boxes that it is in.
    """

    def __init__(self, scene: Scene, display: Display, is_in_sight: SightTest) -> None:
        self._scene, self.display = scene, display
        self._tree, self.fonts = WidgetTree(scene, is_in_sight), Fonts()
        self._by_root: dict[int, list[Placed]] = {}
        self._stale: set[int] | None = None  # the roots to lay out again, or None for all
        self._size, self._ratio = display.size, display.pixel_ratio
        self._placer: Placer | None = None  # until the next `update` ends
        self.changes = 0  # how often it has found any
        # These are as of the last `update`.
        self.placed: list[Placed] = []  # from the bottom up; a new list after any change
        self.controls: dict[int, Placed] = {}  # those that the player can use, in reading order
        self.obstacles: list[Placed] = []  # what takes the mouse, from the top down
        self._modal: Placed | None = None
        self._found: dict[int, list[Placed]] = {}  # one at a time, since the last change

    def may_have_widgets(self) -> bool:
        """Return whether `update` could leave anything to show. It is quicker than that."""
        return (
            bool(self._tree.roots or self.placed)
            or self._scene.needs_sync()
            or self._scene.has_any(KINDS)
        )

    def catch_up(self) -> None:
        """Find what has changed in the world, and lay nothing out."""
        self._scene.sync()
        edges, display = self._tree.take_changes(), self.display
        size = display.size if all(display.size) else self._size  # the keys work while minimised
        if edges is None or (self._size, self._ratio) != (size, display.pixel_ratio):
            self._size, self._ratio = size, display.pixel_ratio
            self._stale = self._placer = None
            self._found, self.changes = {}, self.changes + 1
        elif edges:
            self._note_stale([entity for entity, parent in edges if parent is None])
            if self._placer:
                self._placer.forget(edges)

    def update(self, view: View | None = None) -> None:
        """Catch up, and lay out. Labels move only if it is given a view."""
        self.catch_up()
        tree = self._tree
        if view and (moved := tree.labels.project_all(view)):
            self._note_stale(moved)
        if self._is_laid_out:
            return
        placer, is_whole = self._current_placer(), self._stale is None
        roots = self._stale or tree.roots
        fresh = {root: placer.place(root) if root in tree.roots else [] for root in roots}
        old = [self._by_root.pop(it, []) for it in fresh]
        kept = {} if is_whole else self._by_root
        self._by_root = kept | {root: placed for root, placed in fresh.items() if placed}
        self._stale, self._placer, self._found = set(), None, {}
        every = itertools.chain.from_iterable(self._by_root.values())
        self.placed = sorted(every, key=operator.attrgetter("order"))
        affected = itertools.chain(*fresh.values(), *old)
        if is_whole or any(isinstance(it.widget, HudBox | Control) for it in affected):
            self._find_controls()

    @property
    def modal(self) -> Placed | None:
        """The topmost modal box."""
        if self._is_laid_out:
            return self._modal
        shown = (it for entity in self._tree.modals for it in self._places_of(entity))
        return max(filter(_is_modal, shown), key=operator.attrgetter("order"), default=None)

    @property
    def has_controls(self) -> bool:
        """Whether the player can use any control."""
        if self._is_laid_out:
            return bool(self.controls)
        return any(map(self.control, reversed(self._tree.with_controls)))

    def control(self, entity: int) -> Placed | None:
        """Return the place of an entity's control, or None unless the player can use it."""
        if self._is_laid_out:
            return self.controls.get(entity)
        modal, shown = self.modal, self._places_of(entity)
        usable = [it for it in shown if _takes_mouse(it) and getattr(it.widget, "enabled", False)]
        within = (
            it for it in usable if not modal or modal.order in (box.order for box in it.boxes)
        )
        return max(within, key=_reading_order, default=None)

    def metrics(self, control: Control) -> TextMetrics:
        return self.fonts.of(control, self.display.pixel_ratio)

    def pixel(self, points: tuple[float, float]) -> tuple[float, float]:
        """Return a place in points as pixels."""
        return points[0] * self.display.pixel_ratio, points[1] * self.display.pixel_ratio

    def entity_at(self, points: tuple[float, float]) -> int | None:
        """Return the topmost entity whose widget shows at a place, in points."""
        x, y = self.pixel(points)
        for placed in reversed(self.placed):
            widget = placed.widget
            is_unseen = isinstance(widget, HudBox) and widget.background is None
            is_solid = widget.opacity and not (is_unseen or isinstance(widget, Crosshair))
            if is_solid and placed.holds(x, y) and esper.entity_exists(placed.entity):
                return placed.entity
        return None

    def obstacle_at(self, points: tuple[float, float] | None) -> Placed | None:
        """Return the control or the box that would take a click at a place, in points."""
        if points is None:
            return None
        x, y = self.pixel(points)
        return next((it for it in self.obstacles if it.holds(x, y)), self._modal)

    def find(self, entity: int, view: View | None = None) -> Placed | None:
        """Catch up, and return the place of an entity's lowest widget, if any is shown."""
        self.catch_up()
        root = self._tree.path_to(entity)[:1]
        if root and view and (moved := self._tree.labels.project_one(root[0], view)):
            self._note_stale(moved)
        return min(self._places_of(entity), key=operator.attrgetter("order"), default=None)

    @property
    def _is_laid_out(self) -> bool:
        return self._stale is not None and not self._stale

    def _note_stale(self, roots: list[int]) -> None:
        self._found, self.changes = {}, self.changes + 1
        if self._stale is not None:
            self._stale.update(roots)

    def _current_placer(self) -> Placer:
        if not self._placer:
            self._placer = Placer(self._tree, self.fonts, Rect(0, 0, *self._size), self._ratio)
        return self._placer

    def _places_of(self, entity: int) -> list[Placed]:
        if entity not in self._found:
            path = self._tree.path_to(entity)
            self._found[entity] = self._current_placer().place_one(path) if path else []
        return self._found[entity]

    def _find_controls(self) -> None:
        solid = [it for it in self.placed if _takes_mouse(it)]
        self._modal = modal = next(filter(_is_modal, reversed(solid)), None)
        self.obstacles = [it for it in solid[::-1] if not modal or modal in (it, *it.boxes)]
        workable = [it for it in self.obstacles if getattr(it.widget, "enabled", False)]
        self.controls = {it.entity: it for it in sorted(workable, key=_reading_order)}


def _is_modal(placed: Placed) -> bool:
    return isinstance(placed.widget, HudBox) and placed.widget.modal


def _takes_mouse(placed: Placed) -> bool:
    if isinstance(widget := placed.widget, HudBox):
        return bool(widget.modal or placed.scrolling or (widget.background and widget.opacity))
    return isinstance(widget, Control) and widget.opacity > 0


def _reading_order(placed: Placed) -> list[tuple[float, float, int]]:
    """Sort from the top left, and keep the controls of one box together in its own order."""
    outermost, *inner = *placed.boxes, placed
    first = -outermost.rect.top, outermost.rect.x, outermost.entity
    return [first, *((0, 0, it.entity) for it in inner)]
