"""Keeps track of the control that the keys and a gamepad operate."""

import collections
from collections.abc import Callable

from engine.components import HudEntry
from engine.core.input_state import InputState
from engine.hud import navigation
from engine.hud.layout import HudLayout
from engine.hud.line_editor import LineEditor
from engine.hud.placing import Placed


class Focus:
    """Holds the focus, and the editor of an entry that has it.

    `is_steering` tells whether the game wants the mouse for its camera. The arrows are then the
    game's too, until the player moves the focus into the HUD.
    """

    def __init__(
        self, layout: HudLayout, controls: InputState, is_steering: Callable[[], bool]
    ) -> None:
        self._layout, self._controls, self.is_steering = layout, controls, is_steering
        self.entity: int | None = None
        self.editor: LineEditor | None = None
        self._widget: object = None  # since another level has the same entities
        self.is_chosen = False  # by the player's keys or by a script
        self._checked: object = None
        # The last controls to have it, so that it returns when a page is shown again.
        self._history = collections.deque[tuple[int, int]](maxlen=64)

    def catch_up(self) -> None:
        self._layout.update()
        self.check()

    def check(self) -> None:
        """Take the focus from a control that has gone, and in a menu, give it to the first."""
        layout = self._layout
        is_menu = layout.has_controls and not self.is_steering()
        if self._checked == (state := (layout.changes, is_menu)):
            return
        self._checked, placed = state, layout.control(self.entity or 0)
        if (
            not placed
            or placed.widget is not self._widget
            or not (is_menu or self.is_chosen or self.editor)
        ):
            self.give(None)
        if self.entity is None and is_menu:
            layout.update()
            order = [it for it in self.focusable() if not isinstance(it.widget, HudEntry)]
            known = {(it.entity, id(it.widget)) for it in order}
            recent = [it[0] for it in reversed(self._history) if it in known]
            self.put(next(iter(recent or [it.entity for it in order]), None))

    def focusable(self) -> list[Placed]:
        return [it for it in self._layout.controls.values() if getattr(it.widget, "focusable", 0)]

    def give(self, entity: int | None) -> None:
        """Move the focus on purpose, and scroll to it."""
        self.put(entity)
        self.is_chosen = entity is not None
        if entity is not None:
            navigation.reveal(entity, self._layout)

    def put(self, entity: int | None) -> None:
        """Move the focus, which leaves the HUD again when the player goes back to steering."""
        placed = self._layout.control(entity or 0)
        widget = placed.widget if placed else None
        if widget is not self._widget:
            self.editor = None
            self._history += [(entity, id(widget))] if entity else []
            if isinstance(widget, HudEntry):
                self.editor = LineEditor(widget, self._controls)
        self.entity, self._widget, self.is_chosen = entity, widget, False

    def leave_entry(self) -> None:
        """End the typing. In a menu, the focus goes on to the next control that is no entry."""
        order = self.focusable()
        start = next((at for at, it in enumerate(order) if it.entity == self.entity), 0)
        others = (it for it in order[start:] + order[:start] if not isinstance(it.widget, HudEntry))
        following = None if self.is_steering() else next(others, None)
        self.put(following.entity if following else None)
