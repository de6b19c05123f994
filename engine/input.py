"""The keyboard and mouse, as a window or a test reports them."""

import string
from collections.abc import Callable

from engine.errors import unknown

KEYS = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *(f"f{number}" for number in range(1, 13)),
        *(f"num_{digit}" for digit in string.digits),
        *("up", "down", "left", "right", "space", "enter", "escape", "tab", "backspace"),
        *("insert", "delete", "home", "end", "pageup", "pagedown"),
        *("lshift", "rshift", "lctrl", "rctrl", "lalt", "ralt"),
        *("minus", "plus", "equal", "comma", "period", "slash", "backslash", "semicolon"),
        *("apostrophe", "grave", "bracketleft", "bracketright"),
        *("mouse_left", "mouse_middle", "mouse_right"),
    ]
)
_DEFAULT_BINDINGS = {
    "forward": ("w", "up"),
    "strafe_left": ("a", "left"),
    "backward": ("s", "down"),
    "strafe_right": ("d", "right"),
    "rise": ("space",),
    "sink": ("c",),
    "sprint": ("lshift", "rshift"),
    "flashlight": ("f",),
    "show_keys": ("f1",),
    "show_stats": ("f3",),
    "next_view": ("f4",),
    "show_shadow_maps": ("f5",),
    "show_lights": ("f6",),
    "fullscreen": ("f11",),
    "screenshot": ("f12",),
    "leave": ("escape",),
}


class Input:
    """Where a method takes a name, a key such as "w" and an action such as "forward" both serve.

    `mouse_motion` (pixels right and up) and `wheel` (notches up) are for the current frame.
    """

    def __init__(self) -> None:
        self.mouse_motion = (0.0, 0.0)
        self.wheel = 0.0
        self._bindings: dict[str, tuple[str, ...]] = dict(_DEFAULT_BINDINGS)
        self._handlers: list[tuple[str, Callable[[], object], str | None]] = []
        self._held: set[str] = set()
        self._pressed: list[str] = []
        self._next_pressed: list[str] = []
        self._next_motion = (0.0, 0.0)
        self._next_wheel = 0.0

    def held(self, name: str) -> bool:
        """Whether it is down, or was tapped since the last frame."""
        return not self._held.isdisjoint(self.keys(name)) or self.pressed(name)

    def pressed(self, name: str) -> bool:
        """Whether it went down since the last frame."""
        return any(key in self._pressed for key in self.keys(name))

    def on_press(self, name: str, handler: Callable[[], object], label: str | None = None) -> None:
        """Call `handler()` at each press. With a label, the key is listed on screen."""
        self.keys(name)
        if not callable(handler):
            raise TypeError(f"on_press needs a function to call, not {handler!r}")
        self._handlers.append((name, handler, label))

    def bind(self, action: str, *keys: str) -> None:
        """Give an action, old or new, these keys in place of those that it had."""
        if action in KEYS:
            raise ValueError(f"{action!r} is the name of a key: call the action something else")
        self._bindings[action] = tuple(_key(key) for key in keys)

    def keys(self, name: str) -> tuple[str, ...]:
        if name in KEYS:
            return (name,)
        if name not in self._bindings:
            raise ValueError(unknown("key or action", name, [*self._bindings, *sorted(KEYS)]))
        return self._bindings[name]

    # What a window reports. A test calls these to play.

    def press(self, key: str) -> None:
        self._held.add(_key(key))
        self._next_pressed.append(key)

    def release(self, key: str) -> None:
        self._held.discard(_key(key))

    def release_all(self) -> None:
        self._held.clear()

    def move_mouse(self, right: float, up: float) -> None:
        self._next_motion = (self._next_motion[0] + right, self._next_motion[1] + up)

    def scroll(self, notches: float) -> None:
        self._next_wheel += notches

    def _begin_frame(self) -> None:
        """Take in what was reported since the last frame, and call the handlers."""
        self._pressed, self._next_pressed = self._next_pressed, []
        self.mouse_motion, self._next_motion = self._next_motion, (0.0, 0.0)
        self.wheel, self._next_wheel = self._next_wheel, 0.0
        for key in self._pressed:
            for name, handler, _ in list(self._handlers):
                if key in self.keys(name):
                    handler()

    def _is_steering(self) -> bool:
        """Whether the coming frame has mouse motion or a movement key."""
        moves = ("forward", "backward", "strafe_left", "strafe_right", "rise", "sink")
        return any(self._next_motion) or any(self._held.intersection(self.keys(m)) for m in moves)

    def _labels(self) -> list[tuple[str, str]]:
        return [(name, label) for name, _, label in self._handlers if label]


def _key(key: str) -> str:
    if key not in KEYS:
        raise ValueError(unknown("key", key, sorted(KEYS)))
    return key
