"""The window, and its keyboard and mouse."""

import sys
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engine.core.errors import NoDisplayError
from engine.core.input_state import InputState
from engine.platform.clipboard import clipboard_of
from engine.platform.context import CORE_3_3, Context, no_core_context, pyglet_module
from engine.platform.event_loop import event_loop_of
from engine.platform.keyboards import keyboard_class, symbol_names
from engine.platform.thread_context import GlxThreadContext, thread_context_of
from engine.platform.window_adapters import window_adapter_of

_IME_LINGER = 0.5  # seconds that the IME stays on after the game last asked for text


class Window(Context):
    """A pyglet window that reports input to `controls`. Its `on_...` methods handle events."""

    def __init__(
        self, size: tuple[int, int], title: str, controls: InputState, *, visible: bool = True
    ) -> None:
        super().__init__()
        self.close_requested, self.title = False, title
        self.is_click_taken: Callable[[], bool] = bool  # by the HUD, so that it captures nothing
        self._controls, self._adapter = controls, window_adapter_of()
        self.event_loop = event_loop_of()
        self._windowed_size = size
        self._minimised = self._captured = self._mouse_settled = False
        self.player_freed_mouse = self._lost_focus = False
        self._has_focus = True
        with self._adapter.opening():
            self._window = self._open(size, title, visible=visible)
        key, mouse = pyglet_module("window.key"), pyglet_module("window.mouse")
        self._keyboard, self._key_names = keyboard_class()(self._window), symbol_names()
        self._clipboard = clipboard_of(self._window)
        self._layout_may_have_changed = False
        self._ime_allowed: bool | None = None  # None when it has to be set again
        self._ime_until = 0.0
        self._high_surrogate = ""
        self._report_layout()
        self._modifier_bits = {"alt": key.MOD_ALT, "ctrl": key.MOD_CTRL, "command": key.MOD_COMMAND}
        self._modifiers_down: dict[str, int] = {}
        self._button_names = {
            mouse.LEFT: "mouse_left",
            mouse.MIDDLE: "mouse_middle",
            mouse.RIGHT: "mouse_right",
        }
        self._window.push_handlers(self)
        self.make_current()
        if visible:
            self._adapter.configure(self._window)

    def _open(self, size: tuple[int, int], title: str, *, visible: bool) -> Any:
        windows = pyglet_module("window")
        try:
            screen = pyglet_module("display").get_display().get_default_screen()
        except Exception as error:  # each platform has an exception class of its own for this
            advice = self._adapter.no_display_advice
            message = f"there is no display to open a window on ({error}). {advice}"
            raise NoDisplayError(message) from None
        try:
            config = screen.get_best_config(self.gl.Config(double_buffer=True, **CORE_3_3))
            context = config.create_context(None)
            return windows.Window(
                *size,
                title,
                resizable=True,
                visible=visible,
                context=context,
                config=config,
                file_drops=True,
            )
        except (
            windows.NoSuchConfigException,
            self.gl.ContextException,
            # Windows gives whatever context it has, and pyglet's own shader then fails.
            pyglet_module("gl.lib").MissingFunctionException,
            pyglet_module("graphics.shader").ShaderException,
        ) as error:
            raise no_core_context(error) from None

    @property
    def size(self) -> tuple[int, int]:
        """The framebuffer's size in pixels, or (0, 0) while the window is minimised."""
        width, height = (0, 0) if self._minimised else self._window.get_framebuffer_size()
        return width, height

    @property
    def pixel_ratio(self) -> float:
        return float(self._window.scale)

    @property
    def is_fullscreen(self) -> bool:
        return bool(self._window.fullscreen)

    def poll(self, *, capture_mouse: bool) -> None:
        """Deliver the events that are waiting, and run what is due on pyglet's clock."""
        self.take_events()
        if not self.event_loop.delivers_events:
            pyglet_module("clock").tick()
        if self._layout_may_have_changed:
            self._report_layout()
        self._switch_ime()
        self._mouse_settled = True
        if self._captured:
            # X11 reports a grab as the pointer leaving, and pyglet would drop the next motion.
            self._window._mouse_in_window = True  # noqa: SLF001
        self._capture(capture_mouse and not self.player_freed_mouse)

    def take_events(self) -> None:
        """Deliver the events that are waiting. That runs none of the game's code."""
        self._lost_focus = False
        if not self.event_loop.delivers_events:
            self._keyboard.poll()
            self._window.dispatch_events()
            self._clipboard.poll()
        if self._lost_focus:  # pyglet may deliver a key's earlier repeat after the loss
            self._forget_keys()

    def thread_context(self, *, shares: bool) -> GlxThreadContext:
        """Return a context for another thread. With `shares`, it has this window's objects."""
        return thread_context_of(self._window, shares=shares)

    def hide(self) -> None:
        self._capture(False)
        self._window.set_visible(False)

    @property
    def clipboard(self) -> str:
        return self._clipboard.read()

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self._clipboard.write(text)

    def flip(self) -> None:
        self._window.flip()

    def free_mouse(self) -> bool:
        """Release the mouse until the next click, and return whether it was captured."""
        was_captured, self.player_freed_mouse = self._captured, True
        self._capture(False)
        return was_captured

    def reclaim_mouse(self) -> None:
        """Let the mouse be captured with no click, unless another window has the focus."""
        self.player_freed_mouse &= not self._has_focus

    def toggle_fullscreen(self) -> None:
        # X11 makes a new window for this, which loses the grab and the keys' releases.
        self._capture(False)
        self._keyboard.close_ime()
        window, self._ime_allowed = self._window, None
        if window.fullscreen:
            self._adapter.leave_fullscreen(window, self._windowed_size)
        else:
            width, height = (round(side / window.scale) for side in window.get_framebuffer_size())
            self._windowed_size = width, height
            window.set_fullscreen(True)
        window.switch_to()
        self._adapter.configure(window)
        window.activate()
        self._forget_keys()

    def close(self) -> None:
        self._capture(False)
        self._keyboard.close_ime()
        self._window.close()
        super().close()

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._layout_may_have_changed = True
        # The desktop swallows the Alt release of Alt+Tab, but each later press has the true
        # modifiers.
        for name in [it for it, bit in self._modifiers_down.items() if not modifiers & bit]:
            self._controls.release(name)
            del self._modifiers_down[name]
        if name := self._key_names.get(symbol, ""):
            self._controls.press(name)
        if name[1:] in self._modifier_bits:
            self._modifiers_down[name] = self._modifier_bits[name[1:]]
        elif name and modifiers & self._modifier_bits["command"] and self._adapter.loses_releases:
            self._controls.release(name)
        return True  # or pyglet would close the window at Esc

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._layout_may_have_changed = True
        if symbol in self._key_names:
            self._controls.release(self._key_names[symbol])
            self._modifiers_down.pop(self._key_names[symbol], None)

    def on_text(self, text: str) -> None:
        # Windows sends a character past U+FFFF as two UTF-16 halves.
        if "\ud800" <= text <= "\udbff":
            self._high_surrogate = text
            return
        units = (self._high_surrogate + text).encode("utf-16", "surrogatepass")
        self._high_surrogate = ""
        # Drop control characters: Enter is reported as a key.
        typed = (it for it in units.decode("utf-16", "replace") if unicodedata.category(it) != "Cc")
        if text := "".join(typed):
            self._controls.type_text(text)

    def on_file_drop(self, x: int, y: int, files: list[str]) -> None:
        scale = self._adapter.drop_scale(self.pixel_ratio)
        self._controls.point_mouse(x * scale, y * scale)
        self._controls.dropped_files += map(Path, files)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        if not self._captured:  # no motion is reported while another window has the focus
            self._controls.point_mouse(x / self.pixel_ratio, y / self.pixel_ratio)
        self.player_freed_mouse &= self.is_click_taken()
        if button in self._button_names:
            self._controls.press(self._button_names[button])

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button in self._button_names:
            self._controls.release(self._button_names[button])

    def on_mouse_motion(self, x: int, y: int, dx: float, dy: float) -> None:
        scale = self._adapter.motion_scale(self.pixel_ratio)
        self._report_motion(x, y, dx * scale, dy * scale)

    def on_mouse_drag(self, x: int, y: int, dx: float, dy: float, *buttons: int) -> None:
        scale = self._adapter.drag_scale(self.pixel_ratio)
        self._report_motion(x, y, dx * scale, dy * scale)

    def on_mouse_scroll(self, x: int, y: int, sideways: float, notches: float) -> None:
        self._controls.scroll(notches * self._adapter.wheel_sign)
        if sideways:
            self._controls.scroll_sideways(sideways)

    def on_activate(self) -> None:
        self._lost_focus, self._layout_may_have_changed, self._ime_allowed = False, True, None
        self._has_focus = True
        self._adapter.regain_focus(self._window, captured=self._captured)

    def on_deactivate(self) -> None:
        self._lost_focus, self._has_focus = True, False
        self._forget_keys()
        self.free_mouse()

    def on_hide(self) -> None:
        self._minimised = True
        self.on_deactivate()  # a window manager may take the focus away much later

    def on_show(self) -> None:
        self._minimised = False

    def on_close(self) -> bool:
        self.close_requested = True
        return True  # the App closes the window, after it has freed its GL objects

    def _report_motion(self, x: int, y: int, dx: float, dy: float) -> None:
        # Capturing moves the pointer to the middle, which must not turn the camera.
        if self._captured and self._mouse_settled:
            self._controls.move_mouse(dx, dy)
        elif not self._captured:
            self._controls.point_mouse(x / self.pixel_ratio, y / self.pixel_ratio)

    def _report_layout(self) -> None:
        self._layout_may_have_changed = False
        for key, character in self._keyboard.characters().items():
            self._controls.label_key(key, character)

    def _switch_ime(self) -> None:
        """Allow the IME only while text is wanted, so that W A S D compose nothing."""
        if self._controls.take_text_request():
            self._ime_until = time.monotonic() + _IME_LINGER
        if (allowed := time.monotonic() < self._ime_until) != self._ime_allowed:
            self._ime_allowed = allowed
            self._keyboard.allow_ime(allowed)

    def _capture(self, wanted: bool) -> None:
        if wanted != self._captured:
            self._captured, self._mouse_settled = wanted, False
            self._window.set_exclusive_mouse(wanted)
            self._controls.hide_pointer(wanted)

    def _forget_keys(self) -> None:
        """Release all keys, since their real releases will go to the window that has the focus."""
        self._controls.release_all()
        # On X11 pyglet would take the next press of a key that it thinks is down for a repeat.
        getattr(self._window, "pressed_keys", set()).clear()

    def _acquire(self) -> None:
        self._window.switch_to()

    def release(self) -> None:
        if sys.platform.startswith("linux"):
            display = self._window.display._display  # noqa: SLF001
            pyglet_module("gl.glx").glXMakeContextCurrent(display, 0, 0, None)
