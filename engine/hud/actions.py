"""Does what a control does when the player uses it: changes its value, and calls its handler."""

from engine.components import HudButton, HudChoice, HudSlider, HudToggle
from engine.components.hud_controls import Handler
from engine.hud import values
from engine.hud.placing import Placed
from engine.scripting.level import CurrentLevel


class Actions:
    """Operates controls on the player's behalf, in the level that is running."""

    def __init__(self, current: CurrentLevel) -> None:
        self._current = current

    def activate(self, placed: Placed, way: int) -> None:
        if isinstance(widget := placed.widget, HudButton):
            self.call(placed.entity, widget.on_click)
        elif isinstance(widget, HudToggle):
            self.change(placed, not widget.value)
        elif isinstance(widget, HudChoice):
            self.change(placed, values.stepped(widget, way))

    def change(self, placed: Placed, value: object) -> None:
        widget = placed.widget
        if isinstance(widget, HudSlider | HudToggle | HudChoice) and widget.value != value:
            widget.value = value  # type: ignore[assignment]
            self.call(placed.entity, widget.on_change, value)

    def call(self, entity: int | None, handler: Handler, *arguments: object) -> None:
        """Call a control's handler, or emit the event that it names."""
        level = self._current.level
        if isinstance(handler, str):
            level.events.emit(handler, entity, *arguments)
        elif handler:
            level.tasks.call(handler, *arguments)
