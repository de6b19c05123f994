"""What is done only on Windows, tested on a fake of pyglet's window there."""

import collections
from unittest import mock

import pytest

from engine.platform.keyboards import windows
from host import pyglet_source

KEYDOWN, KEYUP, VK_PROCESSKEY = 0x100, 0x101, 0xE5
EXTENDED, WAS_DOWN = 1 << 24, 1 << 30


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
def test_w_is_reported_once_by_its_scan_code_whatever_the_layout_or_ime(key, virtual_key):
    code = 0x11 << 16
    events, left = send_to_windows(
        (KEYDOWN, virtual_key, code),
        (KEYDOWN, virtual_key, code | WAS_DOWN),
        (KEYUP, virtual_key, code | WAS_DOWN),
    )
    assert (events, left) == ([("on_key_press", key.W), ("on_key_release", key.W)], [])


def test_an_arrow_is_told_from_the_keypad_and_backspace_is_left_to_the_ime(key):
    arrow = KEYDOWN, 0x26, 0x48 << 16 | EXTENDED
    backspace = KEYDOWN, VK_PROCESSKEY, 0x0E << 16
    events, left = send_to_windows(arrow, (KEYDOWN, 0x26, 0x48 << 16), backspace)
    assert (events, left) == ([("on_key_press", key.NUM_8)], [arrow, backspace])


def test_messages_are_not_queued_and_vsync_is_on_in_a_window_and_in_fullscreen(open_window):
    opened, *_ = open_window("win32")
    native = opened._window
    assert "not self._enable_event_queue" in pyglet_source("window/win32/__init__.py")
    assert native._enable_event_queue is False
    native.context.set_vsync.assert_called_once_with(True)

    native.fullscreen, native.get_framebuffer_size.return_value = False, (64, 64)
    opened.toggle_fullscreen()
    assert native.context.set_vsync.call_args_list == [mock.call(True)] * 2
