"""Lets the player use the HUD's controls, and keeps what they take from the game."""

from collections.abc import Callable

from engine.components import HudChoice, HudSlider, HudToggle
from engine.core.clock import Clock
from engine.core.input_state import InputEvent, InputState
from engine.core.keys import FUNCTION_KEYS, WAYS
from engine.hud import navigation, values
from engine.hud.actions import Actions
from engine.hud.appearance import Attention
from engine.hud.focus import Focus
from engine.hud.layout import HudLayout
from engine.hud.line_editor import LineEditor
from engine.hud.mouse import NOTCH, Mouse
from engine.hud.placing import Placed
from engine.scripting.level import CurrentLevel

_WAY_OF = {prefix + way: way for prefix in ("", "pad_", "pad_lstick_") for way in WAYS}
_ENTERING = frozenset(["tab", *(f"pad_{way}" for way in WAYS)])  # these do not steer the player
_ACCEPT, _CANCEL = ("enter", "space", "pad_a"), ("escape", "pad_b")
_PAGES = {"pageup": -5, "pagedown": 5, "pad_rstick_up": -1, "pad_rstick_down": 1}  # in notches
_SHARED = frozenset([*_WAY_OF, *_PAGES, "space", "pad_a"]) - _ENTERING  # games often use these
_REPEATING = frozenset([*_WAY_OF, *_PAGES, "tab", "backspace", "delete"])
_REPEAT_DELAY, _REPEAT_PERIOD, _BLINK = 0.4, 0.07, 1.0  # in seconds


class Interaction:
    """Answers each frame's input before the game sees it, and gives the mouse's to a `Mouse`."""

    def __init__(
        self,
        layout: HudLayout,
        controls: InputState,
        clock: Clock,
        current: CurrentLevel,
        is_steering: Callable[[], bool],
    ) -> None:
        self._layout, self._controls, self._clock = layout, controls, clock
        self._current, self.actions = current, Actions(current)
        self._focus = Focus(layout, controls, is_steering)
        self._mouse = Mouse(layout, controls, self._focus, self.actions)
        self._pressed: tuple[str, int] | None = None  # by a key
        self._repeating: tuple[InputEvent, float] | None = None  # and when it is next due
        self._time = self._active_at = 0.0  # these go on during a pause

    @property
    def focus(self) -> int | None:
        """The entity of the control that the keys work."""
        self._layout.catch_up()
        self._focus.check()
        return self._focus.entity

    @focus.setter
    def focus(self, entity: int | None) -> None:
        self._layout.catch_up()
        if entity is None:
            self._focus.check()
        elif not self._layout.control(entity):
            raise ValueError(f"entity {entity!r} has no control that is shown and enabled")
        self._focus.give(entity)

    @property
    def is_dragging(self) -> bool:
        """Whether the mouse's button is down on a widget."""
        return self._mouse.grabbed is not None

    @property
    def is_typing(self) -> bool:
        """Whether an entry has the focus."""
        return self._focus.editor is not None

    def takes_click(self) -> bool:
        """Return whether a click now would be the HUD's, as that was last laid out."""
        return self._layout.obstacle_at(self._controls.pointer) is not None

    def attention(self) -> Attention:
        """Return what the controls need to show the player's state."""
        if not self._layout.controls:
            return Attention()
        self._focus.check()
        hovered, editor = self._mouse.hovered(), self._focus.editor
        pressed = self._pressed[1] if self._pressed else None
        if grabbed := self._mouse.grabbed:
            stays = hovered == grabbed.entity or isinstance(grabbed.widget, HudSlider)
            hovered = pressed = grabbed.entity if stays else None
        if not editor:
            return Attention(self._focus.entity, hovered, pressed)
        shows_caret = (self._time - self._active_at) % _BLINK < _BLINK * 0.6
        selection = *editor.selection, editor.caret
        return Attention(self._focus.entity, hovered, pressed, editor, selection, shows_caret)

    def filter(self, events: list[InputEvent]) -> list[InputEvent]:
        """Answer a frame's events in their order, and return those that are left for the game."""
        taken, layout, left = self._controls.taken, self._layout, []
        if not (events or layout.obstacles or self._focus.entity):
            return events
        self._time += self._clock.dt
        if events or self._repeating or self.is_dragging:  # a caret that moves does not blink
            self._active_at = self._time
        # These leave `taken` first, so that a handler's error cannot leave one taken for ever.
        ignored = taken & {it.key for it in events}
        taken -= ignored
        for event in events:
            self._focus.catch_up()
            if event.key in ignored and not event.down:
                ignored.discard(event.key)
                taken.discard(event.key)
                self._release(event)
            elif event.key in ignored or ((event.down or not event.key) and self._take(event)):
                for keys in (ignored, taken) if event.key else ():
                    keys.add(event.key)
            else:
                left.append(event)
        self._focus.catch_up()
        self._mouse.follow()
        self._repeat()
        if self._focus.editor:
            self._controls.request_text()
        return left

    def _take(self, event: InputEvent) -> bool:
        """Answer a press, typed text or the wheel. Return whether that was the HUD's."""
        level = self._current.level
        if event.key and any(listener(event) for listener in list(level.key_listeners)):
            return True
        if event.wheel:
            return self._mouse.turn_wheel(event)
        if event.key.startswith("mouse_"):
            return self._mouse.click(event, self._time)
        if is_taken := self._press(event):
            due = self._time + _REPEAT_DELAY
            self._repeating = (event, due) if event.key in _REPEATING else None
        return is_taken

    def _release(self, event: InputEvent) -> None:
        if self._pressed and self._pressed[0] == event.key:
            self._pressed = None
        if event.key == "mouse_left":
            self._mouse.release(event)

    def _repeat(self) -> None:
        if self._repeating and self._time >= self._repeating[1]:
            event, self._repeating = self._repeating[0], None
            if event.key in self._controls.taken and self._press(event):
                self._repeating = event, self._time + _REPEAT_PERIOD

    def _press(self, event: InputEvent) -> bool:
        key, placed = event.key, self._layout.controls.get(self._focus.entity or 0)
        if placed and self._focus.editor:
            return self._type(event, placed, self._focus.editor)
        if key in _SHARED and not self._focus.is_chosen and key in self._games_keys():
            return False
        if placed and (key in _SHARED or key in _ENTERING):
            self._focus.is_chosen = True
        if key in _PAGES and (placed or not self._focus.is_steering()):
            return self._scroll_by_key(placed, _PAGES[key])
        if placed is None:
            if key not in _ENTERING and (key not in _WAY_OF or self._focus.is_steering()):
                return False
            if not (order := self._focus.focusable()):  # a page of text is scrolled instead
                notches = {"up": -1, "down": 1}.get(_WAY_OF.get(key, ""), 0)
                return self._scroll_by_key(None, notches)
            self._focus.give(order[0].entity)
        elif key in _ACCEPT:
            self._pressed = key, placed.entity
            self.actions.activate(placed, 1)
        elif key in _CANCEL and self._focus.is_steering():
            self._focus.give(None)
        elif key in _CANCEL and self._focus.is_chosen and self._games_keys():
            self._focus.is_chosen = False
        else:
            return self._move(event, placed)
        return True

    def _games_keys(self) -> frozenset[str]:
        """Return the keys that would operate a control, but that a game in play has a use for."""
        if self._current.level.paused or self._layout.modal:
            return frozenset()
        return _SHARED & self._controls.keys_in_use()

    def _move(self, event: InputEvent, placed: Placed) -> bool:
        """Answer Tab or an arrow, which moves the focus or changes the control's value."""
        way, widget, order = _WAY_OF.get(event.key), placed.widget, self._focus.focusable()
        if event.key == "tab" and order:
            step = -1 if event.modifiers & {"lshift", "rshift"} else 1
            index = order.index(placed) + step if placed in order else 0
            self._focus.give(order[index % len(order)].entity)
        elif way is None:
            return False
        elif way in ("left", "right") and isinstance(widget, HudSlider | HudChoice):
            self.actions.change(placed, values.stepped(widget, 1 if way == "right" else -1))
        elif (other := navigation.neighbour(placed, order, way)) is not placed:
            self._focus.give(other.entity)
        elif way in ("left", "right") and isinstance(widget, HudToggle):
            self.actions.change(placed, values.stepped(widget, 1 if way == "right" else -1))
        elif way in ("up", "down"):
            self._scroll_by_key(placed, 1 if way == "down" else -1)
        return True

    def _type(self, event: InputEvent, placed: Placed, editor: LineEditor) -> bool:
        key, entry, before = event.key, editor.entry, editor.entry.value
        if event.text:
            editor.insert(event.text)
        elif key == "pad_a" and not editor.is_spelling:
            editor.begin_spelling()
        elif key in ("enter", "pad_a"):
            self._focus.leave_entry()
            self.actions.call(placed.entity, entry.on_submit, entry.value)
            return True
        elif key in _CANCEL:
            self._focus.leave_entry()
        elif not (editor.press(event) or self._move(event, placed)):
            return key not in FUNCTION_KEYS and not key.startswith("pad_")
        if entry.value != before:
            self.actions.call(placed.entity, entry.on_change, entry.value)
        return True

    def _scroll_by_key(self, placed: Placed | None, notches: int) -> bool:
        """Scroll the boxes round a control, or else the topmost that can. Return whether any is."""
        layout = self._layout
        boxes = [
            it
            for it in [*(placed.boxes[::-1] if placed else ()), *layout.obstacles]
            if it.scrolling
        ]
        navigation.scroll_by(boxes, notches * NOTCH * layout.display.pixel_ratio, layout)
        return bool(boxes and notches)
