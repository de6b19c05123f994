"""Owns the sandbox's Dear ImGui context, and feeds it input."""

import collections
import string
import unicodedata

from slimgui import imgui
from slimgui.imgui import Key

from engine.core.clock import Clock
from engine.core.display import Display
from engine.core.input_state import InputState, Report
from engine.platform import Window
from engine.render.renderer import Renderer
from engine.resources.font import default_font, fallback_fonts
from engine.sandbox import theme
from engine.sandbox.painter import Painter

_BUTTONS = {"mouse_left": 0, "mouse_right": 1, "mouse_middle": 2}
_TYPED = (*string.ascii_lowercase, *string.digits, "space", "period")
_KEYS = {
    **{name: Key[f"KEY_{name.upper()}"] for name in (*_TYPED, "enter", "escape")},
    **{name: Key[f"KEY_{name.upper()}"] for name in ("tab", "home", "end", "delete", "backspace")},
    **{way: Key[f"KEY_{way.upper()}_ARROW"] for way in ("up", "down", "left", "right")},
    **{f"num_{digit}": Key[f"KEY_KEYPAD{digit}"] for digit in string.digits},
    "pagedown": Key.KEY_PAGE_DOWN,
}
MODIFIERS = {
    side + name: modifier
    for side in "lr"
    for name, modifier in (
        ("ctrl", Key.MOD_CTRL),
        ("shift", Key.MOD_SHIFT),
        ("alt", Key.MOD_ALT),
        ("command", Key.MOD_SUPER),
    )
}


class Gui:
    """Begins and ends each Dear ImGui frame.

    A game may have a Dear ImGui context of its own, so `end` makes that one current again.
    """

    def __init__(
        self,
        renderer: Renderer,
        display: Display,
        clock: Clock,
        controls: InputState,
        window: Window | None,
    ) -> None:
        self._controls = controls
        self._window, self.painter = window, Painter(renderer)
        self._display, self._clock = display, clock
        self.pointer = (0.0, 0.0)  # from the bottom left; Dear ImGui rounds its own to whole points
        self._queue: collections.deque[Report] = collections.deque()
        # the Ctrl, Alt and Command keys that are down
        self._held_modifiers: set[str] = set()
        self._down: dict[str, Key] = {}  # what each held key was reported as
        self._previous_context, self._context = imgui.get_current_context(), imgui.create_context()
        imgui.set_current_context(self._context)
        io = imgui.get_io()
        io.ini_filename = None
        io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_TEXTURES
        io.config_drag_click_to_input_text = True
        _add_fonts(io.fonts)
        theme.apply(imgui.get_style())
        self._restore_context()

    @property
    def has_waiting_input(self) -> bool:
        """Whether some input is left for later frames, so that `pointer` may be behind."""
        return bool(self._queue)

    def begin(self, reports: list[Report]) -> None:
        """Make this context current, feed it the input `reports`, and start a frame."""
        self._previous_context = imgui.get_current_context()
        imgui.set_current_context(self._context)
        io, ratio = imgui.get_io(), self._display.pixel_ratio
        io.display_size = self._display.size[0] / ratio, self._display.size[1] / ratio
        io.display_framebuffer_scale = ratio, ratio
        io.delta_time = max(self._clock.dt, 1e-4)
        self._queue += reports
        self._send_input()
        imgui.new_frame()  # type: ignore[no-untyped-call]
        if self._window and io.want_text_input and is_chord(Key.KEY_V):
            imgui.set_clipboard_text(self._window.clipboard)

    def end(self) -> None:
        """Draw the frame, and restore the context that was current before `begin`."""
        is_copying = imgui.get_io().want_text_input and (is_chord(Key.KEY_C) or is_chord(Key.KEY_X))
        if self._window and is_copying:
            self._window.clipboard = imgui.get_clipboard_text()
        if imgui.get_io().want_text_input:
            self._controls.request_text()
        imgui.render()
        self.painter.paint(imgui.get_draw_data(), imgui.get_io().display_size)
        self._restore_context()

    def close(self) -> None:
        self.painter.close()
        imgui.destroy_context(self._context)

    def _restore_context(self) -> None:
        if self._previous_context:
            imgui.set_current_context(self._previous_context)

    def _send_input(self) -> None:
        """Feed Dear ImGui the queued input, up to and including the first press or click.

        The rest waits for later frames. Otherwise a slow frame could hold both a Ctrl shortcut and
        the release of Ctrl, and the shortcut would be missed.
        """
        io, released = imgui.get_io(), set()
        while self._queue:
            kind, *values = report = self._queue.popleft()
            if kind == "press" and values[0] in released and not io.want_text_input:
                self._queue.appendleft(report)
                return
            if kind in ("press", "release"):
                released.add(values[0])
                if self._send_key(values[0], down=kind == "press"):
                    return
            elif kind == "point_mouse":
                self.pointer = values[0], values[1]
                io.add_mouse_pos_event(values[0], io.display_size[1] - values[1])
            elif kind == "scroll":
                io.add_mouse_wheel_event(0, values[0])
            elif kind == "scroll_sideways":
                io.add_mouse_wheel_event(values[0], 0)
            elif kind == "type_text":
                io.add_input_characters_utf8(values[0])
            elif kind == "release_all":
                for name in (*_BUTTONS, *MODIFIERS, *self._down):
                    self._send_key(name, down=False)

    def _send_key(self, name: str, *, down: bool) -> bool:
        """Report a key or a button to Dear ImGui, and return whether it needs its own frame."""
        io = imgui.get_io()
        if name in _BUTTONS:
            io.add_mouse_button_event(_BUTTONS[name], down)
            return True
        if name in MODIFIERS:
            if "shift" not in name:
                (self._held_modifiers.add if down else self._held_modifiers.discard)(name)
            io.add_key_event(MODIFIERS[name], down)
            return False
        if not down:
            if name in self._down:
                io.add_key_event(self._down.pop(name), False)
            return False
        if (key := self._down.get(name) or self._imgui_key(name)) is None:
            return False
        self._down[name] = key
        io.add_key_event(key, True)
        return True

    def _imgui_key(self, name: str) -> Key | None:
        """Return the key to report: by its position, but with Ctrl or Command, by its letter."""
        if any(not held.endswith("alt") for held in self._held_modifiers):
            if letter := self._controls.shortcut_letter(name):
                return _KEYS[letter]
            return None if name in _TYPED else _KEYS.get(name)
        is_text = name in _TYPED and imgui.get_io().want_text_input
        return None if is_text else _KEYS.get(name)


def is_chord(key: Key, *, shift: bool = False) -> bool:
    """Return whether `key` was pressed with Ctrl, or with Command on a Mac."""
    return imgui.is_key_chord_pressed(Key.MOD_CTRL | (Key.MOD_SHIFT if shift else 0) | key)


def printable(text: object) -> str:
    """Return a user's text cut to 400 characters, with unprintable ones replaced by U+FFFD."""
    # Dear ImGui does not compose Hangul or accents, and macOS stores file names decomposed.
    line = unicodedata.normalize("NFC", str(text)[:400])
    if line.isprintable():
        return line
    return "".join(
        it if it.isprintable() or unicodedata.category(it) == "Zs" else "\ufffd" for it in line
    )


def _add_fonts(atlas: imgui.FontAtlas) -> None:
    """Merge the default font and its fallbacks into one, with the same em size for all."""
    for index, font in enumerate((default_font(), *fallback_fonts())):
        config = imgui.FontConfig()
        config.merge_mode = index > 0
        # Dear ImGui's size is from the ascent to the descent, which differ from font to font.
        height = sum(font.sized(1000).getmetrics()) / 1000
        atlas.add_font_from_memory_ttf(font.data, theme.TEXT_SIZE * height, config)
