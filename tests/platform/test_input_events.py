"""A game gets the same input on each system, whatever pyglet reports there."""

from pathlib import Path
from unittest import mock

import pytest

from engine.platform import window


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


@pytest.mark.parametrize(("platform", "notches"), [("darwin", -1), ("win32", 1), ("linux", 1)])
def test_the_wheel_turns_the_same_way(open_window, platform, notches):
    """`notches` is what pyglet gives there for one notch forward."""
    opened, controls, _ = open_window(platform)
    opened.on_mouse_scroll(0, 0, 0, notches)
    controls.begin_frame(print)
    assert controls.wheel == 1


@pytest.mark.parametrize(("platform", "x"), [("darwin", 30), ("win32", 60), ("linux", 60)])
def test_a_file_is_dropped_at_the_same_point_of_a_dense_screen(open_window, platform, x):
    """`x` is what pyglet gives there for 30 points."""
    opened, controls, _ = open_window(platform, scale=2)
    opened.on_file_drop(x, 0, ["crate.glb"])
    controls.begin_frame(print)
    assert (controls.mouse_position, controls.dropped_files) == ((30, 0), [Path("crate.glb")])


@pytest.mark.parametrize(("platform", "is_held"), [("darwin", False), ("win32", True)])
def test_a_key_whose_release_command_would_hide_does_not_stick(open_window, key, platform, is_held):
    opened, controls, _ = open_window(platform)
    opened.on_key_press(key.S, key.MOD_COMMAND)
    controls.begin_frame(print)
    assert controls.keys_pressed == ("s",)
    controls.begin_frame(print)
    assert controls.held("s") == is_held
