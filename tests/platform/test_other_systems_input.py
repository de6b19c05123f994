"""Keys, the mouse and the event loop of Windows and macOS, on fakes of their pyglet windows."""

import collections
import runpy
from pathlib import Path
from unittest import mock

import pyglet
import pytest

from engine.core.input_state import InputState
from engine.platform import event_loop, keyboards, window, window_adapters
from engine.platform.context import pyglet_module
from engine.platform.keyboards import macos, windows

KEYDOWN, KEYUP, VK_PROCESSKEY = 0x100, 0x101, 0xE5
EXTENDED, WAS_DOWN = 1 << 24, 1 << 30


@pytest.fixture
def key(real_gl):
    return pyglet_module("window.key")


@pytest.fixture
def open_window(real_gl, monkeypatch):
    """Opens a Window round a fake of pyglet's, with a fake keyboard and one system's quirks."""

    def open_window(platform, scale=1):
        keyboard = mock.Mock(**{"characters.return_value": {}})
        monkeypatch.setattr(window, "keyboard_class", lambda: lambda native: keyboard)
        monkeypatch.setattr(
            window, "window_adapter_of", lambda: window_adapters.window_adapter_of(platform)
        )
        monkeypatch.setattr(window_adapters, "pyglet_module", mock.MagicMock())
        monkeypatch.setattr(window.Window, "_open", lambda *_, **__: mock.Mock(scale=scale))
        monkeypatch.setattr(window.Window, "make_current", lambda self: None)
        return window.Window((64, 64), "", controls := InputState()), controls, keyboard

    return open_window


def send_to_windows(*messages):
    """Returns the events that were dispatched, and the messages that were left to pyglet."""
    pyglets = mock.Mock()
    native = mock.Mock(_event_handlers=collections.defaultdict(lambda: pyglets))
    windows.WindowsKeyboard(native)
    for message in messages:
        native._event_handlers[message[0]](*message)
    return (
        [call.args[:2] for call in native.dispatch_event.call_args_list],
        [call.args for call in pyglets.call_args_list],
    )


@pytest.mark.parametrize("virtual_key", [ord("W"), ord("Z"), VK_PROCESSKEY])
def test_windows_reports_w_once_by_its_scan_code_whatever_the_layout_or_ime(key, virtual_key):
    code = 0x11 << 16
    events, left = send_to_windows(
        (KEYDOWN, virtual_key, code),
        (KEYDOWN, virtual_key, code | WAS_DOWN),
        (KEYUP, virtual_key, code | WAS_DOWN),
    )
    assert (events, left) == ([("on_key_press", key.W), ("on_key_release", key.W)], [])


def test_windows_tells_an_arrow_from_the_keypad_and_leaves_the_imes_backspace_to_it(key):
    arrow = KEYDOWN, 0x26, 0x48 << 16 | EXTENDED
    backspace = KEYDOWN, VK_PROCESSKEY, 0x0E << 16
    events, left = send_to_windows(arrow, (KEYDOWN, 0x26, 0x48 << 16), backspace)
    assert (events, left) == ([("on_key_press", key.NUM_8)], [arrow, backspace])


def test_a_macs_key_codes_are_pyglets_own_constants(key, monkeypatch):
    quartz = runpy.run_path(str(Path(pyglet.__file__).parent / "libs/darwin/quartzkey.py"))
    monkeypatch.setattr(macos, "pyglet_module", lambda name: mock.Mock(keymap=quartz["keymap"]))
    macos.MacKeyboard(mock.Mock())
    constants = {
        **{it: it for it in "abcdefghijklmnopqrstuvwxyz0123456789"},
        **{
            it: it.upper() for it in ("minus", "semicolon", "backslash", "comma", "period", "slash")
        },
        "equal": "EQUALS",
        "apostrophe": "QUOTE",
        "grave": "BACKQUOTE",
        "lalt": "LOPTION",
        "bracketleft": "LEFTBRACKET",
        "bracketright": "RIGHTBRACKET",
        "plus": "KP_PLUS",
    }
    names = keyboards.symbol_names()
    assert [names[quartz["keymap"][quartz[f"QZ_{it}"]]] for it in constants.values()] == [
        *constants
    ]


@pytest.mark.parametrize(
    ("platform", "motion", "drag"), [("darwin", 20, 10), ("win32", 10, 20), ("linux", 10, 10)]
)
def test_the_mouse_is_as_quick_on_a_screen_of_twice_the_density(
    open_window, platform, motion, drag
):
    """`motion` and `drag` are what pyglet gives there for a move of 10."""
    dense, controls, _ = open_window(platform, scale=2)
    for _ in range(2):
        dense.poll(capture_mouse=True)
    dense.on_mouse_motion(0, 0, motion, 0)
    dense.on_mouse_drag(0, 0, 0, drag, 1, 0)
    controls.begin_frame(print)
    assert controls.mouse_motion == (10, 10)


def test_typed_text_keeps_wide_spaces_and_joins_utf_16_halves(open_window):
    opened, controls, _ = open_window("win32")
    for text in ("한", "\u3000", "\ud842", "\udfb7", "\r"):
        opened.on_text(text)
    controls.begin_frame(print)
    assert controls.text == "한\u3000\U00020bb7"


def test_the_ime_is_on_only_while_the_game_reads_text(open_window, monkeypatch):
    opened, controls, keyboard = open_window("win32")
    for now, reads in enumerate([False, False, True, True, False]):
        monkeypatch.setattr(window, "time", mock.Mock(monotonic=lambda now=now: now))
        if reads:
            assert controls.text == ""
        opened.poll(capture_mouse=False)
    assert [call.args[0] for call in keyboard.allow_ime.call_args_list] == [False, True, False]


@pytest.fixture
def cocoa(monkeypatch):
    """A Mac's loop, on a fake of pyglet's that ticks a clock until it is told to exit."""
    clock, loop = pyglet.clock.Clock(), mock.Mock()

    def run(interval):
        while not loop.exit.called:
            try:
                clock.tick()
            except BaseException:
                pytest.fail("ctypes would swallow this")

    loop.run.side_effect = run
    modules = {"app": mock.Mock(event_loop=loop), "clock": clock}
    monkeypatch.setattr(event_loop, "pyglet_module", modules.get)
    return event_loop.event_loop_of("darwin")


def test_a_macs_frames_run_in_cocoas_loop_and_fetch_no_events(open_window, cocoa):
    opened, *_ = open_window("darwin")
    opened.event_loop, answers = cocoa, [False, True, True]

    def frame():
        opened.poll(capture_mouse=False)
        return answers.pop()

    cocoa.run(frame)
    assert (answers, opened._window.dispatch_events.called) == ([], False)
    assert pyglet.options.osx_alt_loop
    opened.poll(capture_mouse=False)  # as when a game calls `step` itself
    assert opened._window.dispatch_events.called


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt, SystemExit])
def test_an_error_in_a_macs_frame_ends_the_loop_and_is_raised(cocoa, error):
    with pytest.raises(error):
        cocoa.run(mock.Mock(side_effect=error))
