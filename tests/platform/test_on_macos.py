"""What is done only on macOS, tested on fakes of pyglet's window and event loop there."""

import runpy
import signal
from pathlib import Path
from unittest import mock

import pyglet
import pytest

from engine.platform import event_loop, keyboards, window_adapters
from engine.platform.keyboards import macos
from host import pyglet_source


def test_key_codes_are_pyglets_own_constants(key, monkeypatch):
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


def test_frames_run_in_cocoas_loop_and_fetch_no_events(open_window, cocoa):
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
def test_an_error_in_a_frame_ends_the_loop_and_is_raised(cocoa, error):
    with pytest.raises(error):
        cocoa.run(mock.Mock(side_effect=error))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_opening_a_window_leaves_pythons_signal_handlers_in_place(open_window, number):
    """pyglet installs handlers of its own as `pyglet.app` is first imported."""
    assert f"signal.signal(signal.{number.name}," in pyglet_source("app/cocoa.py")
    before, replaced = signal.getsignal(number), []

    def import_module(name):
        if name == "app" and not replaced:
            replaced.append(signal.signal(number, signal.SIG_IGN))
        return mock.MagicMock()

    window_adapters.pyglet_module.side_effect = import_module
    try:
        open_window("darwin")
        assert (replaced, signal.getsignal(number)) == ([before], before)
    finally:
        signal.signal(number, before)


def test_command_q_asks_the_window_to_close_and_does_not_end_the_process(open_window):
    assert "'Quit!', 'terminate:'" in pyglet_source("app/cocoa.py")
    assert "def windowShouldClose_(" in pyglet_source("window/cocoa/pyglet_delegate.py")
    modules, item = window_adapters.pyglet_module.return_value, mock.Mock()
    modules.CFSTR = modules.get_selector = str
    menu = modules.platform_event_loop.NSApp.mainMenu().itemAtIndex_(0).submenu()
    menu.itemWithTitle_ = {"Quit!": item}.get
    open_window("darwin")
    item.setAction_.assert_called_once_with("windowShouldClose:")


def test_leaving_fullscreen_on_a_dense_screen_restores_the_size_in_points(open_window):
    opened, *_ = open_window("darwin", scale=2)
    native = opened._window
    native.get_framebuffer_size.return_value = 800, 600
    for native.fullscreen in (False, True):
        opened.toggle_fullscreen()
    native.set_fullscreen.assert_called_with(False, width=400, height=300)
