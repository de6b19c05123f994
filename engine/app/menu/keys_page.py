"""The page of the pause menu on which the player rebinds keys."""

import functools
import re
from collections.abc import Callable, Mapping

from engine.app.menu.pages import SIZE, Pages
from engine.app.menu.player_settings import PlayerSettings
from engine.app.menu.rebinding import Slot, is_reserved, rebound
from engine.components import HudBox, HudButton, HudText
from engine.components.hud import ACCENT, PAPER
from engine.core.input_state import InputState

_SLOTS = (False, 0), (False, 1), (True, 0)  # two keys, and a gamepad's button
_SIDED = re.compile(r"(?:pad_)?([lr])(shift|ctrl|alt|command|shoulder|trigger|stick.*)")
_ADVICE = "Choose a place, and press its new key."
_WAITING = "Press a key for {action}. Esc cancels, and Delete clears it."
_WAITING_FOR_PAD = "Press a gamepad's button for {action}. Start cancels, and Delete clears it."


class KeysPage:
    """Shows a row for each action, and waits for a key when one of its places is chosen."""

    def __init__(
        self,
        pages: Pages,
        controls: InputState,
        player: PlayerSettings,
        actions: Mapping[str, str],
        go_back: Callable[[], None],
    ) -> None:
        self._pages, self._controls, self._player = pages, controls, player
        self._actions, self._buttons = actions, dict[Slot, HudButton]()
        self._waiting: Slot | None = None
        pages.begin("Controls", 530)
        self._note = pages.add_note(pages.say(_ADVICE))
        for action, label in actions.items():
            row = pages.add(HudBox("row", gap=6))
            pages.add(HudText(label, "left", size=SIZE - 1, color=PAPER), row)
            for slot in (Slot(action, *place) for place in _SLOTS):
                ask, width = functools.partial(self._ask, slot), 132 if slot.is_pad else 96
                self._buttons[slot] = HudButton("", ask, size=SIZE - 3, width=width)
                pages.add(self._buttons[slot], row)
        pages.add_space()
        row = pages.add(HudBox("row", gap=6))
        pages.add(HudButton(pages.say("Reset all"), self._reset, size=SIZE), row)
        pages.add(HudButton(pages.say("Back"), go_back, size=SIZE), row)
        self._show(_ADVICE)

    def take(self, key: str) -> bool:
        """Give a key to the place that waits for one. Return False if none waits."""
        slot, self._waiting = self._waiting, None
        if slot is None:
            return False
        controls, label = self._controls, self._label(key)
        is_cancel = key in ("escape", "pad_start", *controls.keys("pause"))
        if key == "delete":
            self._bind(slot, None)
        elif is_cancel or key.startswith("pad_") != slot.is_pad:
            self._show(_ADVICE)
        elif is_reserved(key, controls, self._actions):
            self._show("{key} has another job.", key=label)
        else:
            self._bind(slot, key)
        return True

    def _ask(self, slot: Slot) -> None:
        self._waiting = slot
        self._show(_WAITING_FOR_PAD if slot.is_pad else _WAITING, action=self._actions[slot.action])

    def _bind(self, slot: Slot, key: str | None) -> None:
        old, changed = slot.key(self._controls), rebound(slot, key, self._controls, self._actions)
        self._player["keys"] = self._player.file.values.get("keys", {}) | changed
        others = [self._actions[it] for it in changed if it != slot.action and it in self._actions]
        if not (others and key):
            self._show(_ADVICE)
        elif old:
            self._show("{action} now has {key}.", action=", ".join(others), key=self._label(old))
        else:
            self._show("{action} has lost {key}.", action=", ".join(others), key=self._label(key))

    def _reset(self) -> None:
        self._player["keys"] = {}
        self._show(_ADVICE)

    def _show(self, note: str, **values: str) -> None:
        self._note.text = self._pages.say(note).format(**values)
        self._note.color = PAPER if note == _ADVICE else ACCENT
        for slot, button in self._buttons.items():
            key = slot.key(self._controls)
            button.text = "…" if slot == self._waiting else self._label(key) if key else ""

    def _label(self, key: str) -> str:
        label = self._controls.label(key)
        if sided := _SIDED.fullmatch(key):
            side = "Left" if sided[1] == "l" else "Right"
            label = f"{side} {sided[2].replace('_', ' ')}"
        return self._pages.say(label)
