"""What is done to pyglet on the systems that these tests may not be running on."""

import signal
from unittest import mock

import pytest

from engine.platform import window_adapters


@pytest.fixture
def pyglet(monkeypatch):
    monkeypatch.setattr(window_adapters, "pyglet_module", modules := mock.MagicMock())
    return modules


def test_windows_handles_messages_as_they_come_and_waits_for_the_screen():
    window_adapters.window_adapter_of("win32").configure(window := mock.Mock())
    assert window._enable_event_queue is False
    window.context.set_vsync.assert_called_once_with(True)


def test_ctrl_c_stays_pythons_on_a_mac(pyglet):
    before = signal.getsignal(signal.SIGINT)
    pyglet.side_effect = lambda name: signal.signal(signal.SIGINT, signal.SIG_IGN)
    with window_adapters.window_adapter_of("darwin").opening():
        assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    assert signal.getsignal(signal.SIGINT) is before
