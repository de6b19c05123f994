"""The keyboard, the mouse and gamepads, as a game sees them through `app.input`."""

from collections.abc import Callable

from engine.core.input_state import InputState


class Input:
    """The state of the keyboard, the mouse and gamepads.

    A method that takes a name accepts a key, such as "w", or an action, such as "forward". A key
    is named by its position on a US keyboard, and `label` gives what the player's layout has there.

    `keys_pressed`, `text` (as typed), `mouse_motion` (pixels right and up) and `wheel` (notches up)
    cover the current frame, or inside `fixed_update`, the time since the last fixed step.
    `mouse_position` is in points from the window's bottom left.
    """

    def __init__(self, state: InputState) -> None:
        self._state = state

    @property
    def keys_pressed(self) -> tuple[str, ...]:
        """The keys that went down, in their order."""
        return self._state.keys_pressed

    @property
    def text(self) -> str:
        """The characters that were typed. The system's IME is on only while a game reads this."""
        return self._state.text

    @property
    def mouse_motion(self) -> tuple[float, float]:
        """How far the mouse moved, in pixels right and up."""
        return self._state.mouse_motion

    @property
    def mouse_position(self) -> tuple[float, float]:
        """Where the mouse is, in points from the window's bottom left."""
        return self._state.mouse_position

    @property
    def wheel(self) -> float:
        """How far the wheel turned, in notches up."""
        return self._state.wheel

    def held(self, name: str) -> bool:
        """Whether it is down, or was tapped since the last frame."""
        return self._state.held(name)

    def pressed(self, name: str) -> bool:
        """Whether it went down since the last frame."""
        return self._state.pressed(name)

    def released(self, name: str) -> bool:
        """Whether it came up since the last frame. An action does with the last of its keys."""
        return self._state.released(name)

    def amount(self, name: str) -> float:
        """How far a stick or a trigger is pushed, from 0 to 1. A key that is held gives 1."""
        return self._state.amount(name)

    def on_press(self, name: str, handler: Callable[[], object], label: str | None = None) -> None:
        """Call `handler()` at each press. With a label, the key is listed on screen."""
        self._state.on_press(name, handler, label)

    def on_release(self, name: str, handler: Callable[[], object]) -> None:
        self._state.on_release(name, handler)

    def bind(self, action: str, *keys: str) -> None:
        """Give an action, old or new, these keys in place of those that it had."""
        self._state.bind(action, *keys)

    def keys(self, name: str) -> tuple[str, ...]:
        return self._state.keys(name)

    def label(self, name: str) -> str:
        """Return what is printed on a key in the player's layout, such as "Z" for "w" on AZERTY.

        An action has its first key's label, with a gamepad's buttons last, or "" if it has no key.
        """
        return self._state.label(name)

    def press(self, key: str) -> None:
        self._state.press(key)

    def release(self, key: str) -> None:
        self._state.release(key)

    def release_all(self) -> None:
        self._state.release_all()

    def tilt(self, key: str, amount: float) -> None:
        """Push a stick or a trigger this far. Past half way, it counts as pressed."""
        self._state.tilt(key, amount)

    def type_text(self, text: str) -> None:
        self._state.type_text(text)

    def label_key(self, key: str, character: str) -> None:
        """Say which character the player's layout has on a letter or punctuation key."""
        self._state.label_key(key, character)

    def move_mouse(self, right: float, up: float) -> None:
        self._state.move_mouse(right, up)

    def point_mouse(self, x: float, y: float) -> None:
        self._state.point_mouse(x, y)

    def scroll(self, notches: float) -> None:
        self._state.scroll(notches)
