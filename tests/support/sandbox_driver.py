"""Drives the sandbox as a user would, by finding a widget on the screen and clicking it."""

import contextlib
import functools

import numpy as np
from slimgui import imgui

WIDGETS = (
    *("button", "checkbox", "menu_item", "begin_menu", "selectable", "begin_tab_item"),
    *("drag_float", "drag_float3", "drag_int", "color_edit3", "begin_combo", "input_text"),
    *("input_text_with_hint", "collapsing_header", "slider_float", "invisible_button"),
)


def track_widgets(replace):
    """Return a dict that always has the last frame's widget rectangles, by label.

    An inspector's widget goes by its field's name, and all the text is under "words". `replace` is
    `setattr`, or monkeypatch's.
    """
    places, drafts, ids = {}, {}, []

    def after(name, note):
        original = getattr(imgui, name)

        @functools.wraps(original)
        def wrapped(*arguments, **named):
            result = original(*arguments, **named)
            note(*arguments)
            return result

        replace(imgui, name, wrapped)

    def widget(label, *_):
        box = [*imgui.get_item_rect_min(), *imgui.get_item_rect_max()]
        is_part = label in ("##x", "##y", "##z")
        name = ids[-1] if label == "##value" else f"{ids[-1]}.{label[2]}" if is_part else label
        drafts[str(name).strip()] = box

    def finish():
        places.clear()
        places.update(drafts)
        drafts.clear()

    for name in WIDGETS:
        after(name, widget)
    for name in ("text", "text_colored", "text_disabled", "text_wrapped"):
        after(name, lambda *arguments: drafts.setdefault("words", []).append(arguments[-1]))
    after("push_id", ids.append)
    after("pop_id", ids.pop)
    after("render", finish)
    return places


def on_screen(app, point):
    """Return where a point of the world is in the window, in points from the top left."""
    frame, ratio = app._runtime.frame_state.frame, app._runtime.display.pixel_ratio
    clip = frame.main.camera.clip_from_world @ (*np.subtract(point, frame.origin), 1)
    return ((clip[:2] / clip[3] * (1, -1) + 1) / 2 * app.size / ratio).tolist()


def gizmo_positions(app):
    """Return a point of the window at which each gizmo can be dragged, by its name."""
    shown = app._runtime.sandbox.editor.viewport.gizmos.shown
    grips = {it.name: it.path[6 if len(it.path) > 6 else -1] for it in shown}
    grips |= {it.name: it.path[:4].mean(axis=0) for it in shown if it.knob == "plane"}
    return {name: on_screen(app, grip) for name, grip in grips.items()}


class SandboxDriver:
    """Opens an App's sandbox, and works it through `app.input`. `places` is `track_widgets()`."""

    def __init__(self, app, places):
        self.app, self.places = app, places
        app.tap("f2")
        self.settle()

    @property
    def editor(self):
        return self.app._runtime.sandbox.editor

    @property
    def selected(self):
        return self.editor.state.selected

    @property
    def selection(self):
        return self.editor.state.selection.entities.tolist()

    @property
    def words(self):
        return "\n".join(self.places["words"])

    def settle(self, frames=3):
        """Run enough frames for Dear ImGui to take in the events and lay out the result."""
        for _ in range(frames):
            self.app.step()

    def move(self, target, along=0.5):
        """Move the mouse to a label, a point of the window or a point of the world."""
        if isinstance(target, str):
            left, top, right, bottom = self.places[target]
            target = left + (right - left) * along, (top + bottom) / 2
        x, y = on_screen(self.app, target) if len(target) == 3 else target
        self.app.input.point_mouse(x, self.app.size[1] / self.app._runtime.display.pixel_ratio - y)
        self.settle(1)

    def click(self, *targets, along=0.5, button="mouse_left"):
        for target in targets:
            self.move(target, along)
            self.app.tap(button)
            self.app.step(0.5)  # or two would be a double click
            self.settle(2)

    def select(self, entity):
        """Click an entity's row in the tree, and return the entity."""
        self.settle(1)
        self.click(f"##{entity}")
        assert self.selected == entity
        return entity

    def drag(self, start, end, button="mouse_left"):
        self.move(start)
        self.app.input.press(button)
        self.settle(2)
        x, y = self.app.input.mouse_position
        self.app.input.point_mouse(x + 4, y - 8)
        self.settle(2)
        self.move(end)
        self.app.input.release(button)
        self.settle()

    def press(self, *keys):
        """Press keys together, as in a shortcut."""
        self.app.hold(*keys, seconds=1 / 60)
        self.settle(2)

    @contextlib.contextmanager
    def holding(self, *keys):
        for key in keys:
            self.app.input.press(key)
        self.settle(2)
        yield
        for key in keys:
            self.app.input.release(key)
        self.settle(2)

    def type(self, text):
        """Replace the text of the field that is being edited, and press Enter."""
        self.press("lctrl", "a")
        self.app.input.type_text(text)
        self.settle(1)
        self.press("enter")

    def fill(self, label, text, along=0.15):
        """Click a field and type a new value. `along` is a fraction of its width."""
        self.click(label, along=along)
        self.type(text)
