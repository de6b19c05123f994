"""Spawns the pages of the pause menu, one at a time."""

from collections.abc import Mapping

import esper

from engine.app.app import App
from engine.components import HudBox, HudImage, HudText, Transient
from engine.components.hud import ACCENT, PAPER

SIZE = 17  # of the text, in points
_LAYER = 100


class Pages:
    """Shows a card over a dimmed scene. `words` translates the menu's own texts."""

    def __init__(self, app: App, words: Mapping[str, str]) -> None:
        self._app, self._words = app, words
        self._backdrop: int | None = None
        self._card = 0

    @property
    def is_shown(self) -> bool:
        return self._backdrop is not None and esper.entity_exists(self._backdrop)

    def say(self, text: str) -> str:
        """Return one of the menu's texts in the game's words."""
        return self._words.get(text, text)

    def begin(self, title: str, width: float) -> None:
        """Replace the page with one that has only a title."""
        self.clear()
        shade = HudImage(color="#04060a", opacity=0.62, fill=True, layer=_LAYER)
        self._backdrop = self._app.spawn(shade, Transient(), name="pause menu")
        card = HudBox(gap=6, padding=20, width=width, background="#10131b", modal=True)
        self._card = self._app.spawn(card, parent=self._backdrop)
        self.add(HudText(self.say(title), size=28, color=ACCENT))
        self.add_space()

    def add(self, widget: object, parent: int | None = None) -> int:
        """Add a widget to the end of the page, or to one of its rows."""
        return self._app.spawn(widget, parent=parent or self._card)

    def add_space(self) -> None:
        self.add(HudBox(height=2))

    def add_note(self, text: str) -> HudText:
        self.add(note := HudText(text, size=13, color=PAPER, opacity=0.7))
        return note

    def clear(self) -> None:
        if self._backdrop is not None:
            self._app.destroy(self._backdrop)
        self._backdrop = None
