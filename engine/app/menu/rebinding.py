"""Works out the bindings after the player gives an action another key."""

from collections.abc import Collection
from typing import NamedTuple

from engine.core.input_state import InputState

_TWINS = {"jump": "rise", "crouch": "sink"}  # flying uses the keys of walking
_OFTEN_IDLE = frozenset(["flashlight", *_TWINS.values()])


class Slot(NamedTuple):
    """One of the places in which the menu shows an action's keys."""

    action: str
    is_pad: bool
    number: int

    def key(self, controls: InputState) -> str | None:
        """Return the key that is in it, if any."""
        keys = [it for it in controls.keys(self.action) if it.startswith("pad_") == self.is_pad]
        return keys[self.number] if self.number < len(keys) else None


def is_reserved(key: str, controls: InputState, listed: Collection[str]) -> bool:
    """Return whether a key has a job that the menu does not list, and so cannot take from it."""
    others = controls.game_bindings().keys() - _OFTEN_IDLE
    others |= {handler.name for handler in controls.level_handlers}
    return any(key in controls.keys(name) for name in others if name not in listed)


def rebound(
    slot: Slot, key: str | None, controls: InputState, listed: Collection[str]
) -> dict[str, list[str]]:
    """Return the new keys of the actions that change when a slot gets a key, or is cleared.

    An action that had the key gets the slot's old one in exchange.
    """
    old, changed = slot.key(controls), {}
    for action in listed:
        before = list(controls.keys(action))
        swaps = {key: old, old: key} if action == slot.action else {key: old}
        keys = [swaps.get(it, it) for it in before]
        if action == slot.action and old is None:
            keys.append(key)
        if (keys := list(dict.fromkeys(filter(None, keys)))) != before:
            changed[action] = keys
            twin = _TWINS.get(action)
            if twin and twin not in listed and list(controls.keys(twin)) == before:
                changed[twin] = keys
    return changed  # type: ignore[return-value]
