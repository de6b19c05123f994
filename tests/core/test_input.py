"""Keys, and the actions that are bound to them."""

import pytest

from frame_helpers import tap


def test_a_tap_between_frames_counts_for_one_frame(app):
    tap(app, "e")
    assert app.input.pressed("e")
    app.step()
    assert not app.input.held("e")


def test_an_unknown_key_is_refused(app):
    with pytest.raises(ValueError, match="did you mean 'space'"):
        app.input.on_press("spcae", print)


def test_an_action_is_pressed_held_and_released_with_the_last_of_its_keys(app):
    app.input.bind("use", "e", "mouse_left")
    log = []
    app.input.on_release("use", lambda: log.append("let go"))
    for call, key in (
        ("press", "e"),
        ("press", "mouse_left"),
        ("release", "e"),
        ("release", "mouse_left"),
    ):
        getattr(app.input, call)(key)
        app.step()
        log.append([getattr(app.input, ask)("use") for ask in ("pressed", "held", "released")])
    down = [True, True, False]
    assert log == [down, down, [False, True, False], "let go", [False, False, True]]
