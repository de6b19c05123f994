"""Lets the mouse operate the HUD's controls and scroll its boxes."""

from engine.components import HudChoice, HudEntry, HudSlider
from engine.core.input_state import InputEvent, InputState
from engine.hud import control_shapes, navigation, values
from engine.hud.actions import Actions
from engine.hud.focus import Focus
from engine.hud.layout import HudLayout
from engine.hud.placing import Placed

NOTCH = 48  # the points that one notch of the wheel scrolls
_DOUBLE_CLICK = 0.35  # seconds


class Mouse:
    """Answers clicks, drags and the wheel. `click` and `turn_wheel` say whether they took one."""

    def __init__(
        self, layout: HudLayout, controls: InputState, focus: Focus, actions: Actions
    ) -> None:
        self._layout, self._controls, self._focus, self._actions = layout, controls, focus, actions
        self.grabbed: Placed | None = None
        self._grip = 0.0  # where on a scroll bar's thumb, in pixels
        self._last_click: tuple[object, float] = None, 0
        self._pointer: tuple[float, float] | None = None
        self._hover: tuple[object, object, int | None] = None, None, None  # a cache

    def hovered(self) -> int | None:
        layout, pointer = self._layout, self._controls.pointer
        if self._hover[0] is not layout.placed or self._hover[1] != pointer:
            under = layout.obstacle_at(pointer)
            is_control = under and under.entity in layout.controls
            self._hover = layout.placed, pointer, under.entity if under and is_control else None
        return self._hover[2]

    def turn_wheel(self, event: InputEvent) -> bool:
        layout = self._layout
        if under := layout.obstacle_at(event.pointer):
            pixels = -event.wheel * NOTCH * layout.display.pixel_ratio
            navigation.scroll_by([under, *under.boxes[::-1]], pixels, layout)
        return under is not None

    def click(self, event: InputEvent, time: float) -> bool:
        layout, under = self._layout, self._layout.obstacle_at(event.pointer)
        if self._focus.editor and not (under and under.entity == self._focus.entity):
            self._focus.leave_entry()
        if not (under and event.pointer and event.key == "mouse_left"):
            return under is not None
        pixel = layout.pixel(event.pointer)
        if (scrolling := under.scrolling) and scrolling.track.holds(*pixel):
            thumb, axis = scrolling.thumb, scrolling.axis
            self._grip = pixel[axis] - thumb.center[axis] if thumb.holds(*pixel) else 0
        elif under.entity not in layout.controls:
            return True
        elif isinstance(under.widget, HudEntry) or (
            getattr(under.widget, "focusable", False) and not self._focus.is_steering()
        ):
            self._focus.put(under.entity)
        if isinstance(slider := under.widget, HudSlider):
            _, field = control_shapes.split(slider, under.rect, layout.metrics(slider))
            if pixel[0] < field.x:  # on its label
                return True
        self.grabbed, self._pointer = under, event.pointer
        self._drag(event.pointer, selects=bool(event.modifiers & {"lshift", "rshift"}))
        place, when = self._last_click
        if self._focus.editor and place == event.pointer and time - when < _DOUBLE_CLICK:
            self._focus.editor.select_word()
        self._last_click = event.pointer, time
        return True

    def follow(self) -> None:
        pointer = self._controls.pointer
        if self.grabbed and pointer and pointer != self._pointer:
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
                self._actions.change(placed, values.slider_value(widget, fraction))
            elif self._focus.editor:
                self._focus.editor.point(pixel[0] - field.x, metrics, field.width, selects=selects)

    def _still_grabbed(self) -> Placed | None:
        """Return the present place of what the mouse holds, unless that has gone."""
        held = self.grabbed.widget if self.grabbed else None
        places = (it for it in self._layout.obstacles if it.widget is held)
        return next((it for it in places if getattr(held, "enabled", True)), None)

    def release(self, event: InputEvent) -> None:
        if event.pointer and event.pointer != self._pointer:
            self._drag(event.pointer)
        placed, self.grabbed = self._still_grabbed(), None
        if placed and event.pointer and placed is self._layout.obstacle_at(event.pointer):
            way = 1
            if isinstance(choice := placed.widget, HudChoice):
                metrics = self._layout.metrics(choice)
                _, field = control_shapes.split(choice, placed.rect, metrics)
                along = (self._layout.pixel(event.pointer)[0] - field.x) / metrics.pixels
                way = -1 if -0.2 < along < control_shapes.ARROW else 1
            self._actions.activate(placed, way)
