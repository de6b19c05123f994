"""Defines `Input`, which is how a game sees the keyboard, the mouse and gamepads."""

from collections.abc import Callable
from typing import Protocol

from engine.core.input_state import InputState


class _MouseCapture(Protocol):
    def is_captured(self) -> bool: ...

    def request(self, captured: bool | None) -> None: ...


class Input:
    """`app.input` holds the state of the keyboard, the mouse and gamepads.

    A `name` is a key, such as "w", "mouse_left" or "pad_a", or an action, such as "forward", which
    stands for some keys. A key is named by its position on a US keyboard. An unknown name raises
    ValueError. See docs/input.md.

    "In this frame" means since the last frame, or inside `fixed_update`, since the last fixed step.
    The methods from `press` on report input as a window would, for tests.
    """

    def __init__(self, state: InputState, capture: _MouseCapture) -> None:
        self._state, self._capture = state, capture

    @property
    def keys_pressed(self) -> tuple[str, ...]:
        """The keys that went down in this frame, in order."""
        return self._state.keys_pressed

    @property
    def text(self) -> str:
        """The characters typed in this frame.

        The system's IME is on only while a game reads this.
        """
        return self._state.text

    @property
    def mouse_motion(self) -> tuple[float, float]:
        """How far the mouse moved in this frame, in pixels right and up."""
        return self._state.mouse_motion

    @property
    def mouse_position(self) -> tuple[float, float]:
        """Where the mouse pointer is, in points from the window's bottom left."""
        return self._state.mouse_position

    @property
    def mouse_captured(self) -> bool:
        """Whether the mouse is hidden and held in the window, so that it only reports motion.

        Assign True to capture it or False to free it, until the level ends. None leaves it to the
        camera again, which captures it if the player steers that. It is free in a pause, and from
        the player's Esc until a click. See docs/input.md#capturing-the-mouse.
        """
        return self._capture.is_captured()

    @mouse_captured.setter
    def mouse_captured(self, captured: bool | None) -> None:
        if captured not in (True, False, None):
            raise ValueError(f"mouse_captured must be True, False or None, not {captured!r}")
        self._capture.request(None if captured is None else bool(captured))

    @property
    def wheel(self) -> float:
        """How far the mouse wheel turned in this frame, in notches up."""
        return self._state.wheel

    @property
    def clipboard(self) -> str:
        """The text on the desktop's clipboard. An App with no window has a private one."""
        return self._state.desktop.clipboard

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"the clipboard holds text, not {text!r}")
        self._state.desktop.clipboard = text

    def held(self, name: str) -> bool:
        """Return whether a key or an action is down, or was tapped in this frame."""
        return self._state.held(self._state.noted(name))

    def pressed(self, name: str) -> bool:
        """Return whether a key, or any key of an action, went down in this frame."""
        return self._state.pressed(self._state.noted(name))

    def released(self, name: str) -> bool:
        """Return whether a key, or the last held key of an action, came up in this frame."""
        return self._state.released(self._state.noted(name))

    def amount(self, name: str) -> float:
        """Return how far a stick or a trigger is pushed, from 0 to 1. A held key gives 1."""
        return self._state.amount(self._state.noted(name))

    def on_press(self, name: str, handler: Callable[[], object], label: str | None = None) -> None:
        """Call `handler()` at each press of a key or an action, until the level ends.

        The handler may be async. With a `label`, the key is in the list that F1 shows.
        """
        self._state.on_press(name, handler, label)

    def on_release(self, name: str, handler: Callable[[], object]) -> None:
        """Call `handler()` at each release of a key or an action, until the level ends."""
        self._state.on_release(name, handler)

    def bind(self, action: str, *keys: str) -> None:
        """Set the keys of an action, in place of those that it had. A new name makes a new action.

        With no keys, the action is switched off. docs/playing.md#keys lists the engine's own
        actions. Keys that the player has chosen in a `PauseMenu` overrule these.
        """
        self._state.bind(action, *keys)

    def keys(self, name: str) -> tuple[str, ...]:
        """Return the keys that an action is bound to. For a key, return just that key."""
        return self._state.keys(name)

    def label(self, name: str) -> str:
        """Return what is printed on a key in the player's layout, such as "Z" for "w" on AZERTY.

        An action has its first key's label, with a gamepad's buttons last, or "" if it has no key.
        """
        return self._state.label(name)

    def press(self, key: str) -> None:
        """Report that a key went down. It stays down until it is released."""
        self._state.press(key)

    def release(self, key: str) -> None:
        """Report that a key came up."""
        self._state.release(key)

    def release_all(self) -> None:
        """Report that every key came up and every stick is centred, as on a loss of focus."""
        self._state.release_all()

    def tilt(self, key: str, amount: float) -> None:
        """Report a stick's or a trigger's travel, from 0 to 1. From 0.5 it counts as pressed."""
        self._state.tilt(key, amount)

    def type_text(self, text: str) -> None:
        """Report typed characters, which the next frame has in `App.input.text`.

        No key is pressed.
        """
        self._state.type_text(text)

    def label_key(self, key: str, character: str) -> None:
        """Report which character the player's layout has on a letter or punctuation key."""
        self._state.label_key(key, character)

    def move_mouse(self, right: float, up: float) -> None:
        """Report mouse motion, in pixels right and up. It does not move the pointer."""
        self._state.move_mouse(right, up)

    def point_mouse(self, x: float, y: float) -> None:
        """Report where the mouse pointer is, in points from the window's bottom left."""
        self._state.point_mouse(x, y)

    def scroll(self, notches: float) -> None:
        """Report a turn of the mouse wheel, in notches up."""
        self._state.scroll(notches)
