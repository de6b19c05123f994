"""Lets the player work the HUD's controls, and keeps what they take from the game."""

import collections
from collections.abc import Callable

from engine.components import HudButton, HudChoice, HudEntry, HudSlider, HudToggle
from engine.components.hud_controls import Handler
from engine.core.clock import Clock
from engine.core.input_state import FUNCTION_KEYS, WAYS, InputEvent, InputState
from engine.hud import control_shapes, navigation, values
from engine.hud.layout import HudLayout
from engine.hud.line_editor import LineEditor
from engine.hud.looks import Attention
from engine.hud.placing import Placed
from engine.scripting.level import CurrentLevel

_WAY_OF = {prefix + way: way for prefix in ("", "pad_", "pad_lstick_") for way in WAYS}
_ENTERING = frozenset(["tab", *(f"pad_{way}" for way in WAYS)])  # these do not steer the player
_ACCEPT, _CANCEL = ("enter", "space", "pad_a"), ("escape", "pad_b")
_PAGES = {"pageup": -5, "pagedown": 5, "pad_rstick_up": -1, "pad_rstick_down": 1}  # in notches
_REPEATING = frozenset([*_WAY_OF, *_PAGES, "tab", "backspace", "delete"])
_REPEAT_DELAY, _REPEAT_PERIOD, _BLINK, _DOUBLE_CLICK = 0.4, 0.07, 1.0, 0.35  # in seconds
_NOTCH = 48  # points


class Interaction:
    """Holds the focus, and answers each frame's input before the game sees it.

    `is_steering` tells whether the game wants the mouse for its camera. The arrows are then the
    game's too, until the player moves the focus into the HUD.
    """

    def __init__(
        self,
        layout: HudLayout,
        controls: InputState,
        clock: Clock,
        current: CurrentLevel,
        is_steering: Callable[[], bool],
    ) -> None:
        self._layout, self._controls, self._clock = layout, controls, clock
        self._current, self._is_steering = current, is_steering
        self._focus: int | None = None
        self._focused_widget: object = None  # since another level has the same entities
        self._is_focus_chosen = False  # by the player's keys or by a script
        self._editor: LineEditor | None = None
        self._grabbed: Placed | None = None  # by the mouse
        self._grip = 0.0  # where on a scroll bar's thumb, in pixels
        self._pressed: tuple[str, int] | None = None  # by a key
        self._repeating: tuple[InputEvent, float] | None = None  # and when it is next due
        self._time = self._edited_at = 0.0  # these go on during a pause
        self._last_click: tuple[object, float] = None, 0
        self._pointer: tuple[float, float] | None = None
        self._hover: tuple[object, object, int | None] = None, None, None  # a cache
        self._checked: object = None
        # The last controls to have the focus, so that it returns when a page is shown again.
        self._history = collections.deque[tuple[int, int]](maxlen=64)

    @property
    def focus(self) -> int | None:
        """The entity of the control that the keys work."""
        self._catch_up()
        return self._focus

    @focus.setter
    def focus(self, entity: int | None) -> None:
        self._catch_up()
        if entity is not None and entity not in self._layout.controls:
            raise ValueError(f"entity {entity!r} has no control that is shown and enabled")
        self._give_focus(entity)

    @property
    def is_dragging(self) -> bool:
        """Whether the mouse's button is down on a widget."""
        return self._grabbed is not None

    @property
    def is_typing(self) -> bool:
        """Whether an entry has the focus."""
        return self._editor is not None

    def takes_click(self) -> bool:
        """Return whether a click now would be the HUD's, as that was last laid out."""
        return self._layout.obstacle_at(self._controls.pointer) is not None

    def attention(self) -> Attention:
        """Return what the controls need to show the player's state."""
        if not self._layout.controls:
            return Attention()
        self._check_focus()
        hovered, editor = self._hovered(), self._editor
        pressed = self._pressed[1] if self._pressed else None
        if grabbed := self._grabbed:
            stays = hovered == grabbed.entity or isinstance(grabbed.widget, HudSlider)
            hovered = pressed = grabbed.entity if stays else None
        if not editor:
            return Attention(self._focus, hovered, pressed)
        shows_caret = (self._time - self._edited_at) % _BLINK < _BLINK * 0.6
        selection = *editor.selection, editor.caret
        return Attention(self._focus, hovered, pressed, editor, selection, shows_caret)

    def filter(self, events: list[InputEvent]) -> list[InputEvent]:
        """Answer a frame's events in their order, and return those that are left for the game."""
        taken, layout, left = self._controls.taken, self._layout, []
        if not (events or layout.obstacles or self._focus):
            return events
        self._time += self._clock.dt
        # These leave `taken` first, so that a handler's error cannot leave one taken for ever.
        ignored = taken & {it.key for it in events}
        taken -= ignored
        for event in events:
            self._catch_up()
            if event.key in ignored and not event.down:
                ignored.discard(event.key)
                taken.discard(event.key)
                self._release(event)
            elif event.key in ignored or ((event.down or not event.key) and self._take(event)):
                for keys in (ignored, taken) if event.key else ():
                    keys.add(event.key)
            else:
                left.append(event)
        self._catch_up()
        self._follow_pointer()
        self._repeat()
        if self._editor:
            self._controls.request_text()
        return left

    # The focus

    def _catch_up(self) -> None:
        self._layout.update()
        self._check_focus()

    def _check_focus(self) -> None:
        """Take the focus from a control that has gone, and in a menu, give it to the first."""
        controls = self._layout.controls
        is_menu = bool(controls) and not self._is_steering()
        if self._checked == (state := (self._layout.placed, is_menu)):
            return
        self._checked, placed = state, controls.get(self._focus or 0)
        if (
            not placed
            or placed.widget is not self._focused_widget
            or not (is_menu or self._is_focus_chosen or self._editor)
        ):
            self._give_focus(None)
        if self._focus is None and is_menu:
            order = [it for it in self._focusable() if not isinstance(it.widget, HudEntry)]
            known = {(it.entity, id(it.widget)) for it in order}
            recent = [it[0] for it in reversed(self._history) if it in known]
            self._set_focus(next(iter(recent or [it.entity for it in order]), None))

    def _focusable(self) -> list[Placed]:
        return [it for it in self._layout.controls.values() if getattr(it.widget, "focusable", 0)]

    def _give_focus(self, entity: int | None) -> None:
        """Move the focus on purpose, and scroll to it."""
        self._set_focus(entity)
        self._is_focus_chosen = entity is not None
        if entity is not None:
            navigation.reveal(entity, self._layout)

    def _set_focus(self, entity: int | None) -> None:
        widget = None if entity is None else self._layout.controls[entity].widget
        if widget is not self._focused_widget:
            self._editor, self._edited_at = None, self._time
            self._history += [(entity, id(widget))] if entity else []
            if isinstance(widget, HudEntry):
                self._editor = LineEditor(widget, self._controls)
        self._focus, self._focused_widget, self._is_focus_chosen = entity, widget, False

    def _leave_entry(self) -> None:
        """End the typing. In a menu, the focus goes on to the next control that is no entry."""
        order = self._focusable()
        start = next((at for at, it in enumerate(order) if it.entity == self._focus), 0)
        others = (it for it in order[start:] + order[:start] if not isinstance(it.widget, HudEntry))
        following = None if self._is_steering() else next(others, None)
        self._set_focus(following.entity if following else None)

    # Keys

    def _take(self, event: InputEvent) -> bool:
        """Answer a press, typed text or the wheel. Return whether that was the HUD's."""
        level = self._current.level
        if event.key and any(listener(event) for listener in list(level.key_listeners)):
            return True
        if event.wheel:
            return self._turn_wheel(event)
        if event.key.startswith("mouse_"):
            return self._click(event)
        if is_taken := self._press(event):
            due = self._time + _REPEAT_DELAY
            self._repeating = (event, due) if event.key in _REPEATING else None
        return is_taken

    def _repeat(self) -> None:
        if self._repeating and self._time >= self._repeating[1]:
            event, self._repeating = self._repeating[0], None
            if event.key in self._controls.taken and self._press(event):
                self._repeating = event, self._time + _REPEAT_PERIOD

    def _press(self, event: InputEvent) -> bool:
        key, placed = event.key, self._layout.controls.get(self._focus or 0)
        if placed and self._editor:
            return self._type(event, placed, self._editor)
        if key in _PAGES and (placed or not self._is_steering()):
            return self._scroll_by_key(placed, _PAGES[key])
        if placed is None:
            if key not in _ENTERING and (key not in _WAY_OF or self._is_steering()):
                return False
            if not (order := self._focusable()):  # a page of text is scrolled instead
                notches = {"up": -1, "down": 1}.get(_WAY_OF.get(key, ""), 0)
                return self._scroll_by_key(None, notches)
            self._give_focus(order[0].entity)
        elif key in _ACCEPT:
            self._pressed = key, placed.entity
            self._activate(placed, 1)
        elif key in _CANCEL and self._is_steering():
            self._give_focus(None)
        else:
            return self._move(event, placed)
        return True

    def _move(self, event: InputEvent, placed: Placed) -> bool:
        """Answer Tab or an arrow, which moves the focus or changes the control's value."""
        way, widget, order = _WAY_OF.get(event.key), placed.widget, self._focusable()
        if event.key == "tab" and order:
            step = -1 if event.modifiers & {"lshift", "rshift"} else 1
            index = order.index(placed) + step if placed in order else 0
            self._give_focus(order[index % len(order)].entity)
        elif way is None:
            return False
        elif way in ("left", "right") and isinstance(widget, HudSlider | HudChoice):
            self._change(placed, values.stepped(widget, 1 if way == "right" else -1))
        elif (other := navigation.neighbour(placed, order, way)) is not placed:
            self._give_focus(other.entity)
        elif way in ("left", "right") and isinstance(widget, HudToggle):
            self._change(placed, values.stepped(widget, 1 if way == "right" else -1))
        elif way in ("up", "down"):
            self._scroll_by_key(placed, 1 if way == "down" else -1)
        return True

    def _type(self, event: InputEvent, placed: Placed, editor: LineEditor) -> bool:
        key, entry, before = event.key, editor.entry, editor.entry.value
        self._edited_at = self._time
        if event.text:
            editor.insert(event.text)
        elif key == "pad_a" and not editor.is_spelling:
            editor.begin_spelling()
        elif key in ("enter", "pad_a"):
            self._leave_entry()
            self.call(placed.entity, entry.on_submit, entry.value)
            return True
        elif key in _CANCEL:
            self._leave_entry()
        elif not (editor.press(event) or self._move(event, placed)):
            return key not in FUNCTION_KEYS and not key.startswith("pad_")
        if entry.value != before:
            self.call(placed.entity, entry.on_change, entry.value)
        return True

    def _scroll_by_key(self, placed: Placed | None, notches: int) -> bool:
        """Scroll the boxes round a control, or else the topmost that can. Return whether any is."""
        layout = self._layout
        boxes = [
            it
            for it in [*(placed.boxes[::-1] if placed else ()), *layout.obstacles]
            if it.scrolling
        ]
        navigation.scroll_by(boxes, notches * _NOTCH * layout.display.pixel_ratio, layout)
        return bool(boxes and notches)

    # The mouse

    def _hovered(self) -> int | None:
        layout, pointer = self._layout, self._controls.pointer
        if self._hover[0] is not layout.placed or self._hover[1] != pointer:
            under = layout.obstacle_at(pointer)
            is_control = under and under.entity in layout.controls
            self._hover = layout.placed, pointer, under.entity if under and is_control else None
        return self._hover[2]

    def _turn_wheel(self, event: InputEvent) -> bool:
        layout = self._layout
        if under := layout.obstacle_at(event.pointer):
            pixels = -event.wheel * _NOTCH * layout.display.pixel_ratio
            navigation.scroll_by([under, *under.boxes[::-1]], pixels, layout)
        return under is not None

    def _click(self, event: InputEvent) -> bool:
        layout, under = self._layout, self._layout.obstacle_at(event.pointer)
        if self._editor and not (under and under.entity == self._focus):
            self._leave_entry()
        if not (under and event.pointer and event.key == "mouse_left"):
            return under is not None
        pixel = layout.pixel(event.pointer)
        if (scrolling := under.scrolling) and scrolling.track.holds(*pixel):
            thumb, axis = scrolling.thumb, scrolling.axis
            self._grip = pixel[axis] - thumb.center[axis] if thumb.holds(*pixel) else 0
        elif under.entity not in layout.controls:
            return True
        elif isinstance(under.widget, HudEntry) or (
            getattr(under.widget, "focusable", False) and not self._is_steering()
        ):
            self._set_focus(under.entity)
        if isinstance(slider := under.widget, HudSlider):
            _, field = control_shapes.split(slider, under.rect, layout.metrics(slider))
            if pixel[0] < field.x:  # on its label
                return True
        self._grabbed, self._pointer = under, event.pointer
        self._drag(event.pointer, selects=bool(event.modifiers & {"lshift", "rshift"}))
        place, when = self._last_click
        if self._editor and place == event.pointer and self._time - when < _DOUBLE_CLICK:
            self._editor.select_word()
        self._last_click = event.pointer, self._time
        return True

    def _follow_pointer(self) -> None:
        pointer = self._controls.pointer
        if self._grabbed and pointer and pointer != self._pointer:
            self._pointer = pointer
            self._drag(pointer)

    def _drag(self, pointer: tuple[float, float], *, selects: bool = True) -> None:
        if (placed := self._still_grabbed()) is None:
            return
        layout, widget = self._layout, placed.widget
        pixel = layout.pixel(pointer)
        if scrolling := placed.scrolling:
            axis, track, thumb = scrolling.axis, scrolling.track, scrolling.thumb
            start = track[axis] + thumb[2 + axis] / 2
            share = (pixel[axis] - self._grip - start) / max(track[2 + axis] - thumb[2 + axis], 1)
            navigation.scroll_to(placed, (1 - share if axis else share) * scrolling.most, layout)
        elif isinstance(widget, HudSlider | HudEntry):
            metrics = layout.metrics(widget)
            _, field = control_shapes.split(widget, placed.rect, metrics)
            if isinstance(widget, HudSlider):
                track = control_shapes.slider_track(field, metrics.pixels)
                fraction = (pixel[0] - track.x) / max(track.width, 1)
                self._change(placed, values.slider_value(widget, fraction))
            elif self._editor:
                self._editor.point(pixel[0] - field.x, metrics, field.width, selects=selects)
                self._edited_at = self._time

    def _still_grabbed(self) -> Placed | None:
        """Return the present place of what the mouse holds, unless that has gone."""
        held = self._grabbed.widget if self._grabbed else None
        places = (it for it in self._layout.obstacles if it.widget is held)
        return next((it for it in places if getattr(held, "enabled", True)), None)

    def _release(self, event: InputEvent) -> None:
        if self._pressed and self._pressed[0] == event.key:
            self._pressed = None
        if event.key != "mouse_left":
            return
        if event.pointer and event.pointer != self._pointer:
            self._drag(event.pointer)
        placed, self._grabbed = self._still_grabbed(), None
        if placed and event.pointer and placed is self._layout.obstacle_at(event.pointer):
            way = 1
            if isinstance(choice := placed.widget, HudChoice):
                metrics = self._layout.metrics(choice)
                _, field = control_shapes.split(choice, placed.rect, metrics)
                along = (self._layout.pixel(event.pointer)[0] - field.x) / metrics.pixels
                way = -1 if -0.2 < along < control_shapes.ARROW else 1
            self._activate(placed, way)

    # What controls do

    def _activate(self, placed: Placed, way: int) -> None:
        if isinstance(widget := placed.widget, HudButton):
            self.call(placed.entity, widget.on_click)
        elif isinstance(widget, HudToggle):
            self._change(placed, not widget.value)
        elif isinstance(widget, HudChoice):
            self._change(placed, values.stepped(widget, way))

    def _change(self, placed: Placed, value: object) -> None:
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
