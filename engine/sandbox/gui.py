"""Dear ImGui's context, and the input that it is fed."""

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
from engine.resources.font import default_typeface, fallback_typefaces
from engine.sandbox import theme
from engine.sandbox.painter import Painter

_BUTTONS = {"mouse_left": 0, "mouse_right": 1, "mouse_middle": 2}
_TYPED = (*string.ascii_lowercase, *string.digits, "space", "period")
_KEYS = {
    **{name: Key[f"KEY_{name.upper()}"] for name in (*_TYPED, "enter", "escape")},
    **{name: Key[f"KEY_{name.upper()}"] for name in ("tab", "home", "end", "delete", "backspace")},
    **{way: Key[f"KEY_{way.upper()}_ARROW"] for way in ("up", "down", "left", "right")},
}
_MODIFIERS = {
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
    """A game may use Dear ImGui too, so `end` makes its context current again."""

    def __init__(
        self,
        renderer: Renderer,
        display: Display,
        clock: Clock,
        controls: InputState,
        window: Window | None,
    ) -> None:
        self._controls = controls
        self._window, self._painter = window, Painter(renderer)
        self._display, self._clock = display, clock
        self.pointer = (0.0, 0.0)  # from the bottom left. Dear ImGui's is rounded to whole points
        self._waiting: collections.deque[Report] = collections.deque()
        self._chording: set[str] = set()
        self._down: dict[str, Key] = {}  # what each held key was reported as
        self._outer, self._context = imgui.get_current_context(), imgui.create_context()
        imgui.set_current_context(self._context)
        io = imgui.get_io()
        io.ini_filename = None
        io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_TEXTURES
        io.config_drag_click_to_input_text = True
        _add_fonts(io.fonts)
        theme.apply(imgui.get_style())
        self._leave()

    def begin(self, reports: list[Report]) -> None:
        self._outer = imgui.get_current_context()
        imgui.set_current_context(self._context)
        io, ratio = imgui.get_io(), self._display.pixel_ratio
        io.display_size = self._display.size[0] / ratio, self._display.size[1] / ratio
        io.display_framebuffer_scale = ratio, ratio
        io.delta_time = max(self._clock.dt, 1e-4)
        self._waiting += reports
        self._feed()
        imgui.new_frame()  # type: ignore[no-untyped-call]
        if self._window and io.want_text_input and is_chord(Key.KEY_V):
            imgui.set_clipboard_text(self._window.clipboard)

    def end(self) -> None:
        is_copying = imgui.get_io().want_text_input and (is_chord(Key.KEY_C) or is_chord(Key.KEY_X))
        if self._window and is_copying:
            self._window.clipboard = imgui.get_clipboard_text()
        if imgui.get_io().want_text_input:
            self._controls.request_text()
        imgui.render()
        self._painter.paint(imgui.get_draw_data(), imgui.get_io().display_size)
        self._leave()

    def close(self) -> None:
        self._painter.close()
        imgui.destroy_context(self._context)

    def _leave(self) -> None:
        if self._outer:
            imgui.set_current_context(self._outer)

    def _feed(self) -> None:
        """Up to one press or click. In a slow frame, Ctrl's release would else hide a chord."""
        io, released = imgui.get_io(), set()
        while self._waiting:
            kind, *values = report = self._waiting.popleft()
            if kind == "press" and values[0] in released and not io.want_text_input:
                self._waiting.appendleft(report)
                return
            if kind in ("press", "release"):
                released.add(values[0])
                if self._stroke(values[0], down=kind == "press"):
                    return
            elif kind == "point_mouse":
                self.pointer = values[0], values[1]
                io.add_mouse_pos_event(values[0], io.display_size[1] - values[1])
            elif kind == "scroll":
                io.add_mouse_wheel_event(0, values[0])
            elif kind == "type_text":
                io.add_input_characters_utf8(values[0])
            elif kind == "release_all":
                for name in (*_BUTTONS, *_MODIFIERS, *self._down):
                    self._stroke(name, down=False)

    def _stroke(self, name: str, *, down: bool) -> bool:
        """Report a key or a button to Dear ImGui, and return whether it needs its own frame."""
        io = imgui.get_io()
        if name in _BUTTONS:
            io.add_mouse_button_event(_BUTTONS[name], down)
            return True
        if name in _MODIFIERS:
            if "shift" not in name:
                (self._chording.add if down else self._chording.discard)(name)
            io.add_key_event(_MODIFIERS[name], down)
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
        if any(not held.endswith("alt") for held in self._chording):
            if letter := self._controls.shortcut_letter(name):
                return _KEYS[letter]
            return None if name in _TYPED else _KEYS.get(name)
        is_text = name in _TYPED and imgui.get_io().want_text_input
        return None if is_text else _KEYS.get(name)


def is_chord(key: Key, *, shift: bool = False) -> bool:
    """With Ctrl, or on a Mac, Command."""
    return imgui.is_key_chord_pressed(Key.MOD_CTRL | (Key.MOD_SHIFT if shift else 0) | key)


def plain(text: object) -> str:
    """Return text from a file or a game on one line, with nothing that would end or hide it."""
    # Dear ImGui does not join Hangul and accents, which macOS's file names have in separate parts.
    line = unicodedata.normalize("NFC", str(text)[:400])
    if line.isprintable():
        return line
    return "".join(
        it if it.isprintable() or unicodedata.category(it) == "Zs" else "\ufffd" for it in line
    )


def _add_fonts(atlas: imgui.FontAtlas) -> None:
    """Merge the default fonts into one, with the letters of all at one size."""
    for index, typeface in enumerate((default_typeface(), *fallback_typefaces())):
        config = imgui.FontConfig()
        config.merge_mode = index > 0
        # Dear ImGui's size is from the ascent to the descent, which differ from font to font.
        height = sum(typeface.sized(1000).getmetrics()) / 1000
        atlas.add_font_from_memory_ttf(typeface.data, theme.TEXT_SIZE * height, config)
