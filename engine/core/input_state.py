"""The state of the keyboard, the mouse and gamepads, as a window or a test reports it."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from engine.core.errors import check_call, unknown
from engine.core.key_labels import US_CHARACTERS, key_label, shortcut_letter
from engine.core.keys import (
    DEFAULT_BINDINGS,
    FUNCTION_KEYS,
    KEYS,
    MODIFIERS,
    checked_key,
    refuse_misname,
)

# The tilts at which a stick is pressed and released. The gap stops a trembling thumb from pressing
# it many times.
_PRESS_TILT, _RELEASE_TILT = 0.5, 0.4
REPORTS = (
    *("press", "release", "release_all", "tilt", "type_text", "label_key"),
    *("move_mouse", "point_mouse", "scroll", "hide_pointer"),
)
HELD = "held"  # in a recording: the key was down before it began

Report = tuple[Any, ...]  # the name of one of the REPORTS methods, then its arguments


class KeyHandler(NamedTuple):
    """A function to call when the key or action `name` is pressed, or else released."""

    name: str
    call: Callable[[], object]
    label: str | None
    on_press: bool


class InputEvent(NamedTuple):
    """A key that went down or came up. With no key, it is typed text or a turn of the wheel."""

    key: str = ""
    down: bool = False
    text: str = ""
    wheel: float = 0.0
    pointer: tuple[float, float] | None = None  # where it was then, or None if it was hidden
    modifiers: frozenset[str] = frozenset()  # those that were held then


class Clipboard(Protocol):
    """Holds the text that was last copied. A window is one."""

    @property
    def clipboard(self) -> str: ...
    @clipboard.setter
    def clipboard(self, text: str) -> None: ...


class _PrivateClipboard:
    clipboard = ""


class _Events(NamedTuple):
    """The input events of one frame, or of the time between two fixed steps."""

    pressed: tuple[str, ...] = ()
    released: tuple[str, ...] = ()
    text: str = ""
    motion: tuple[float, float] = (0.0, 0.0)
    wheel: float = 0.0

    def followed_by(self, later: "_Events") -> "_Events":
        """Return these events combined with later ones."""
        return _Events(
            self.pressed + later.pressed,
            self.released + later.released,
            self.text + later.text,
            (self.motion[0] + later.motion[0], self.motion[1] + later.motion[1]),
            self.wheel + later.wheel,
        )


_NO_EVENTS = _Events()


class InputState:
    """Collects input reports, and shows them a frame at a time. `Input` is its public face."""

    def __init__(self) -> None:
        self.keys_pressed: tuple[str, ...] = ()
        self.mouse_motion = self.mouse_position = (0.0, 0.0)
        self.wheel = 0.0
        self._text = ""
        self._is_text_requested = False
        self._characters = dict(US_CHARACTERS)  # of the player's layout, by key
        self._since_fixed_step = _Events()
        self._bindings: dict[str, tuple[str, ...]] = dict(DEFAULT_BINDINGS)
        self.level_handlers: list[KeyHandler] = []  # replaced with each level
        self._engine_handlers: list[KeyHandler] = []
        self._held: set[str] = set()
        self._tilts: dict[str, float] = {}
        self._released: tuple[str, ...] = ()
        self._next_events: list[InputEvent] = []
        self._next_motion = (0.0, 0.0)
        self._is_pointer_hidden = False
        # The HUD sees each frame's events first, and returns those that it leaves for the game.
        self.filter: Callable[[list[InputEvent]], list[InputEvent]] = list
        self.taken: set[str] = set()  # held keys whose press the HUD took
        # The keys and actions that the game has read in this frame, and by its last fixed step.
        self._read, self._read_in_step = set[str](), set[str]()
        self.desktop: Clipboard = _PrivateClipboard()
        # What the player chose in the settings menu. These keys overrule those of `bind`.
        self.player_bindings: dict[str, tuple[str, ...]] = {}
        self.sensitivity, self.invert = 1.0, False
        self._log: list[Report] | None = None
        self.diverted: list[Report] | None = None  # reports for the sandbox, while it is open
        self.report_count = 0  # grows with any input
        self.dropped_files: list[Path] = []  # files dropped on the window

    @property
    def text(self) -> str:
        """The characters that were typed. The system's IME is on only while a game reads this."""
        self.request_text()
        return self._text

    @property
    def pointer(self) -> tuple[float, float] | None:
        """Where the mouse pointer is, or None while the window has captured the mouse."""
        return None if self._is_pointer_hidden else self.mouse_position

    def held(self, name: str) -> bool:
        """Return whether a key or an action is down, or was tapped since the last frame."""
        return not (self._held - self.taken).isdisjoint(self.keys(name)) or self.pressed(name)

    def pressed(self, name: str) -> bool:
        """Return whether a key or an action went down since the last frame."""
        return any(key in self.keys_pressed for key in self.keys(name))

    def released(self, name: str) -> bool:
        """Return whether a key, or an action's last held key, came up since the last frame."""
        keys = self.keys(name)
        return any(key in self._released for key in keys) and self._held.isdisjoint(keys)

    def amount(self, name: str) -> float:
        """Return how far a stick or a trigger is pushed, from 0 to 1. A held key gives 1."""
        keys = self.keys(name)
        if not (self._held or self._tilts or self.keys_pressed):
            return 0
        free = (key for key in keys if key not in self.taken)
        return max((self._tilts.get(key) or float(self.held(key)) for key in free), default=0)

    def noted(self, name: str) -> str:
        """Note that the game reads a key or an action, and return its name."""
        if name not in self._read:
            self.keys(name)
            self._read.add(name)
        return name

    def keys_in_use(self) -> set[str]:
        """Return the keys that the game has just read, or has a handler for."""
        names = *self._read, *self._read_in_step, *(it.name for it in self.level_handlers)
        return {key for name in names for key in self.keys(name)}

    def on_press(self, name: str, handler: Callable[[], object], label: str | None = None) -> None:
        """Call `handler()` at each press. With a label, the key is listed on screen."""
        self._add(KeyHandler(name, handler, label, on_press=True))

    def on_release(self, name: str, handler: Callable[[], object]) -> None:
        """Call `handler()` at each release."""
        self._add(KeyHandler(name, handler, None, on_press=False))

    def bind(self, action: str, *keys: str) -> None:
        """Give an action, old or new, these keys in place of those that it had."""
        if action in KEYS:
            raise ValueError(f"{action!r} is the name of a key: call the action something else")
        self._bindings[action] = tuple(checked_key(key) for key in keys)

    def keys(self, name: str) -> tuple[str, ...]:
        """Return the keys of an action, or a key by itself. An unknown name is a ValueError."""
        if name in KEYS:
            return (name,)
        if name not in self._bindings:
            refuse_misname(name)
            raise ValueError(unknown("key or action", name, [*self._bindings, *sorted(KEYS)]))
        keys = self._bindings[name]
        return self.player_bindings.get(name, keys) if keys else keys

    def as_player_wishes(self, right: float, up: float) -> tuple[float, float]:
        """Return a turn of the camera with the player's own sensitivity and inversion."""
        return right * self.sensitivity, up * self.sensitivity * (-1 if self.invert else 1)

    def game_bindings(self) -> dict[str, tuple[str, ...]]:
        """Return the keys of every action, without the player's changes."""
        return dict(self._bindings)

    def label(self, name: str) -> str:
        """Return what is printed on a key in the player's layout, such as "Z" for "w" on AZERTY.

        An action has its first key's label, with a gamepad's buttons last, or "" if it has no key.
        """
        keys = sorted(self.keys(name), key=lambda key: key.startswith("pad_"))
        return key_label(keys[0], self._characters) if keys else ""

    # A window reports input through these methods, and a test calls them to play.

    def press(self, key: str) -> None:
        if self._route("press", checked_key(key)):
            self._set_key(key, down=True)

    def release(self, key: str) -> None:
        if self._route("release", checked_key(key)):
            self._set_key(key, down=False)

    def release_all(self) -> None:
        self._route("release_all")
        self.release_held()

    def tilt(self, key: str, amount: float) -> None:
        """Push a stick or a trigger this far. Past half way, it counts as pressed."""
        if not 0 <= amount <= 1:
            raise ValueError(f"a stick tilts from 0 to 1, not {amount!r}")
        if not self._route("tilt", checked_key(key), float(amount)):
            return
        was_down = key in self._held
        if (amount >= (_RELEASE_TILT if was_down else _PRESS_TILT)) != was_down:
            self._set_key(key, down=not was_down)
        self._tilts[key] = amount

    def type_text(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"type_text needs text, not {text!r}")
        if self._route("type_text", text):
            self._next_events.append(InputEvent(text=text))

    def label_key(self, key: str, character: str) -> None:
        """Set the character that the player's layout has on a letter or punctuation key."""
        if checked_key(key) not in US_CHARACTERS:
            raise ValueError(f"{key!r} has the same label in every layout")
        if not isinstance(character, str) or not character:
            raise TypeError(f"label_key needs the key's character, not {character!r}")
        if character != self._characters[key]:
            self._characters[key] = character
            self._route("label_key", key, character)

    def move_mouse(self, right: float, up: float) -> None:
        if self._route("move_mouse", float(right), float(up)):
            self._next_motion = (self._next_motion[0] + right, self._next_motion[1] + up)

    def point_mouse(self, x: float, y: float) -> None:
        self.mouse_position = float(x), float(y)
        self._route("point_mouse", *self.mouse_position)

    def scroll(self, notches: float) -> None:
        if self._route("scroll", float(notches)):
            self._next_events.append(InputEvent(wheel=notches, pointer=self.pointer))

    def hide_pointer(self, hidden: float) -> None:
        """Report that the window captured the mouse (1) or freed it (0)."""
        self._is_pointer_hidden = bool(hidden)
        if self._log is not None:
            self._log.append(("hide_pointer", float(hidden)))

    def scroll_sideways(self, notches: float) -> None:
        """Report a trackpad's motion across. Only the sandbox reads it."""
        if self.diverted is not None:
            self.diverted.append(("scroll_sideways", float(notches)))

    # For the engine's systems.

    @contextlib.contextmanager
    def fixed_step(self) -> Iterator[None]:
        """Within the block, show the events since the last fixed step in place of the frame's."""
        frame = self._events()
        self._set_events(self._since_fixed_step)
        self.drop_fixed_step_events()
        try:
            yield
        finally:
            self._set_events(frame)
            self._read_in_step = set(self._read)

    def drop_fixed_step_events(self) -> None:
        """Discard the events that the next fixed step would have seen."""
        self._since_fixed_step = _NO_EVENTS
        self._read_in_step.clear()

    def _events(self) -> _Events:
        return _Events(self.keys_pressed, self._released, self._text, self.mouse_motion, self.wheel)

    def _set_events(self, events: _Events) -> None:
        self.keys_pressed, self._released, self._text, self.mouse_motion, self.wheel = events

    def request_text(self) -> None:
        """Ask for typed text in this frame, which turns the system's IME on."""
        self._is_text_requested = True

    def take_text_request(self) -> bool:
        """Return whether anything has asked for typed text since the last call."""
        is_requested, self._is_text_requested = self._is_text_requested, False
        return is_requested

    def shortcut_letter(self, key: str) -> str | None:
        """Return the Latin letter that a key stands for in a Ctrl shortcut, if any."""
        return shortcut_letter(key, self._characters)

    def on_engine_key(self, action: str, handler: Callable[[], object]) -> None:
        """Call `handler()` at each press of one of the engine's actions, in every level."""
        self._engine_handlers.append(KeyHandler(action, handler, None, on_press=True))

    def _add(self, handler: KeyHandler) -> None:
        self.keys(handler.name)
        if not callable(handler.call):
            raise TypeError(f"a key's handler must be a function to call, not {handler.call!r}")
        check_call(handler.call, (), "a key's handler")
        self.level_handlers.append(handler)

    def _set_key(self, key: str, *, down: bool) -> None:
        if down or key in self._held:
            modifiers = MODIFIERS & self._held
            self._next_events.append(InputEvent(key, down, "", 0, self.pointer, modifiers))
        self._tilts.pop(key, None)
        (self._held.add if down else self._held.discard)(key)

    def release_held(self) -> None:
        """Release every held key and stick, without logging it."""
        for key in sorted(self._held):
            self._set_key(key, down=False)
        self._tilts.clear()

    def _route(self, *report: Any) -> bool:
        """Log a report, and divert it if the sandbox is open. Return whether the game gets it."""
        self.report_count += 1
        if self._log is not None:
            self._log.append(report)
        is_key_event = report[0] in ("press", "release")
        if self.diverted is None or (is_key_event and self._is_engine_key(report[1])):
            return True
        self.diverted.append(report)
        return False

    def _is_engine_key(self, key: str) -> bool:
        """Return whether a key keeps its usual job while the sandbox is open."""
        return key in FUNCTION_KEYS or key in self.keys("show_sandbox")

    def start_log(self) -> None:
        """Start logging reports, beginning with those that bring a new InputState to this state."""
        fresh = {event.key for event in self._next_events if event.down}
        keys = [("press" if key in fresh else HELD, key) for key in sorted(self._held)]
        tilts = [("tilt", *tilt) for tilt in self._tilts.items()]
        layout = [("label_key", *it) for it in self._characters.items() - US_CHARACTERS.items()]
        self._log = [*sorted(layout), *keys, *tilts, ("point_mouse", *self.mouse_position)]
        self._log += [("hide_pointer", 1.0)] * self._is_pointer_hidden

    def hold_silently(self, key: str) -> None:
        """Mark a key as held without a press, as at the start of a replay."""
        self._held.add(checked_key(key))

    def take_log(self) -> list[Report]:
        """Return the reports that were logged since the last call."""
        log, self._log = self._log or [], []
        return log

    def begin_frame(self, call: Callable[[Callable[[], object]], object]) -> None:
        """Make the input since the last frame current, and pass each due handler to `call`."""
        events, self._next_events = self._next_events, []
        self.keys_pressed = self._released = ()
        events = self.filter(events)
        self._read.clear()
        self.mouse_motion, self._next_motion = self._next_motion, (0.0, 0.0)
        self.wheel, self._text = 0.0, ""
        if not events and self.mouse_motion == (0, 0):
            return
        key_events = [(event.key, event.down) for event in events if event.key]
        self.keys_pressed = tuple(key for key, down in key_events if down)
        self._released = tuple(key for key, down in key_events if not down)
        for event in events:
            self.wheel += event.wheel
            self._text += event.text
        self._since_fixed_step = self._since_fixed_step.followed_by(self._events())
        for key, down in key_events:
            for handler in [*self._engine_handlers, *self.level_handlers]:
                is_due = handler.on_press == down and key in self.keys(handler.name)
                if is_due and (down or self._held.isdisjoint({*self.keys(handler.name)} - {key})):
                    call(handler.call)

    def labelled_keys(self) -> list[tuple[str, str]]:
        """Return the key or action and the label of each handler that is listed on screen."""
        return [(handler.name, handler.label) for handler in self.level_handlers if handler.label]
