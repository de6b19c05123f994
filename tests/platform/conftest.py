from unittest import mock

import pytest

from engine.core.input_state import InputState
from engine.platform import window, window_adapters
from engine.platform.context import pyglet_module


@pytest.fixture
def key(real_gl):
    """pyglet's `key` module."""
    return pyglet_module("window.key")


@pytest.fixture
def open_window(real_gl, monkeypatch):
    """Open a Window as on one operating system, round fakes of pyglet's window and the keyboard.

    The function returns the Window, the InputState that it reports to, and the fake keyboard.
    """
    monkeypatch.setattr(window_adapters, "pyglet_module", mock.MagicMock())

    def open_window(platform, scale=1):
        keyboard = mock.Mock(**{"characters.return_value": {}})
        monkeypatch.setattr(window, "keyboard_class", lambda: lambda native: keyboard)
        adapter = window_adapters.window_adapter_of(platform)
        monkeypatch.setattr(window, "window_adapter_of", lambda: adapter)
        monkeypatch.setattr(window.Window, "_open", lambda *_, **__: mock.Mock(scale=scale))
        monkeypatch.setattr(window.Window, "make_current", lambda self: None)
        return window.Window((64, 64), "", controls := InputState()), controls, keyboard

    return open_window
