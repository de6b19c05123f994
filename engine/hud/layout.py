"""Keeps the HUD laid out. Only a tree of widgets in which something changed is laid out again."""

import itertools
import operator

import esper

from engine.components import Crosshair, HudBox
from engine.components.hud_controls import Control
from engine.core.display import Display
from engine.extract.cameras import PlacedCamera
from engine.hud.placing import Placed, Placer
from engine.hud.rect import Rect
from engine.hud.text_metrics import Fonts, TextMetrics
from engine.hud.tree import KINDS, SightTest, WidgetTree
from engine.maths.arrays import Floats
from engine.world.scene import Scene


class HudLayout:
    """Holds the place of every widget that is shown. It calls no GL."""

    def __init__(self, scene: Scene, display: Display, is_in_sight: SightTest) -> None:
        self._scene, self.display = scene, display
        self._tree, self.fonts = WidgetTree(scene, is_in_sight), Fonts()
        self._by_root: dict[int, list[Placed]] = {}
        self._stale: set[int] | None = None  # the roots to lay out again, or None for all
        self._size, self._ratio = display.size, display.pixel_ratio
        self.placed: list[Placed] = []  # from the bottom up; a new list after any change
        self.modal: Placed | None = None  # the topmost modal box
        self.controls: dict[int, Placed] = {}  # those that the player can use, in reading order
        self.obstacles: list[Placed] = []  # what takes the mouse, from the top down

    def may_have_widgets(self) -> bool:
        """Return whether `update` could leave anything to show. It is quicker than that."""
        return bool(self._tree.roots) or self._scene.needs_sync() or self._scene.has_any(KINDS)

    def update(self, view: tuple[Floats, PlacedCamera] | None = None) -> None:
        """Catch up with the world. Labels move only if it is given the origin and the camera."""
        self._scene.sync()
        tree, display = self._tree, self.display
        changed = tree.take_changes()
        moved = tree.project_labels(*view) if view else ()
        size = display.size if all(display.size) else self._size  # the keys work while minimised
        if changed is None or (self._size, self._ratio) != (size, display.pixel_ratio):
            self._size, self._ratio, self._stale = size, display.pixel_ratio, None
        elif self._stale is not None:
            self._stale.update(changed, moved)
            if not self._stale:
                return
        placer = Placer(tree, self.fonts, Rect(0, 0, *size), self._ratio)
        is_whole = self._stale is None
        fresh = {root: placer.place(root) for root in self._stale or tree.roots}
        affected = itertools.chain(*fresh.values(), *(self._by_root.get(it, ()) for it in fresh))
        self._by_root, self._stale = fresh if is_whole else self._by_root | fresh, set()
        every = itertools.chain.from_iterable(self._by_root.values())
        self.placed = sorted(every, key=operator.attrgetter("order"))
        if is_whole or any(isinstance(it.widget, HudBox | Control) for it in affected):
            self._find_controls()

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
        return next((it for it in self.obstacles if it.holds(x, y)), self.modal)

    def find(self, entity: int) -> Placed | None:
        """Return the place of an entity's first widget, or None if it is not shown."""
        return next((it for it in self.placed if it.entity == entity), None)

    def _find_controls(self) -> None:
        solid = [it for it in self.placed if _takes_mouse(it)]
        modals = (it for it in reversed(solid) if getattr(it.widget, "modal", False))
        self.modal = modal = next(modals, None)
        self.obstacles = [it for it in solid[::-1] if not modal or modal in (it, *it.boxes)]
        workable = [it for it in self.obstacles if getattr(it.widget, "enabled", False)]
        self.controls = {it.entity: it for it in sorted(workable, key=_reading_order)}


def _takes_mouse(placed: Placed) -> bool:
    if isinstance(widget := placed.widget, HudBox):
        return bool(widget.modal or placed.scrolling or (widget.background and widget.opacity))
    return isinstance(widget, Control) and widget.opacity > 0


def _reading_order(placed: Placed) -> list[tuple[float, float, int]]:
    """Sort from the top left, and keep the controls of one box together in its own order."""
    outermost, *inner = *placed.boxes, placed
    first = -outermost.rect.top, outermost.rect.x, outermost.entity
    return [first, *((0, 0, it.entity) for it in inner)]
