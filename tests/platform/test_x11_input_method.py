"""An X11 IME takes each key event, and later sends back those that it has no use for."""

from types import SimpleNamespace
from unittest import mock

import pytest

from engine.platform.context import pyglet_module
from engine.platform.keyboards import symbol_names, x11

PRESS, RELEASE = 2, 3
W, BACKSPACE = 25, 22


@pytest.fixture
def keys_from(real_gl, monkeypatch):
    """Gives the keys that go down and up, from events of (type, code, time, taken by the IME)."""
    key, seen = pyglet_module("window.key"), []
    xlib = mock.Mock(KeyPress=PRESS, **{"XKeycodeToKeysym.return_value": key.BACKSPACE})
    ime = mock.Mock(takes=lambda event: event.is_taken, text=lambda *_: ("", 0))
    monkeypatch.setattr(x11, "pyglet_module", lambda name: xlib)
    monkeypatch.setattr(x11, "InputMethod", lambda window: ime)
    window = mock.Mock(dispatch_event=lambda name, it, _: seen.append((name == "on_key_press", it)))
    x11.X11Keyboard(window)

    def keys_from(*events):
        for kind, code, time, is_taken in events:
            xkey = SimpleNamespace(keycode=code, time=time, state=0)
            event = SimpleNamespace(type=kind, xkey=xkey, is_taken=is_taken)
            if symbol := window._event_text_symbol(event)[1]:
                seen.append((kind == PRESS, symbol))
        return [("+" if down else "-") + symbol_names()[symbol] for down, symbol in seen]

    return keys_from


def test_a_letter_is_pressed_at_once_and_only_once(keys_from):
    taken = (PRESS, W, 1, True), (RELEASE, W, 2, True)
    assert keys_from(*taken, (PRESS, W, 1, False), (RELEASE, W, 2, False)) == ["+w", "-w"]


def test_a_backspace_that_edits_the_composition_is_not_pressed(keys_from):
    assert keys_from((PRESS, BACKSPACE, 1, True)) == []


def test_a_backspace_that_comes_back_after_its_release_does_not_stay_down(keys_from):
    events = (
        (PRESS, BACKSPACE, 1, True),
        (RELEASE, BACKSPACE, 2, False),
        (PRESS, BACKSPACE, 1, False),
    )
    assert keys_from(*events)[-2:] == ["+backspace", "-backspace"]
