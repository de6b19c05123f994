"""`fixed_update` sees each input event once, however many fixed steps a frame has."""

import pytest


def watch(app, event):
    """Returns the totals of what handlers of this event have seen."""
    controls, seen = app.input, {}

    def count(dt):
        now = {
            "pressed": controls.pressed("e"),
            "released": controls.released("e"),
            "keys": len(controls.keys_pressed),
            "text": len(controls.text),
            "motion": controls.mouse_motion[0],
            "wheel": controls.wheel,
        }
        seen.update({name: seen.get(name, 0) + value for name, value in now.items()})

    app.on(event, count)
    return seen


@pytest.mark.parametrize(("rate", "time_scale"), [(20, 1), (60, 1), (144, 1), (60, 0.4)])
def test_each_event_is_seen_once(game, rate, time_scale):
    game.time_scale = time_scale
    fixed, framed = watch(game, "fixed_update"), watch(game, "update")
    for _ in range(4):
        game.input.type_text("e")
        game.input.move_mouse(1, 0)
        game.input.scroll(1)
        game.hold("e", seconds=1 / rate, dt=1 / rate)
        game.advance(0.06, 1 / rate)
    assert fixed == framed == dict.fromkeys(framed, 4)


def test_a_system_after_physics_still_sees_the_frames_press(game):
    watch(game, "fixed_update")
    game.input.press("e")
    game.step(0.1)
    assert game.input.pressed("e")


@pytest.mark.parametrize(("switch", "stopped"), [("paused", True), ("time_scale", 0)])
def test_a_press_while_the_game_is_stopped_is_not_kept_for_later(game, switch, stopped):
    fixed = watch(game, "fixed_update")
    setattr(game, switch, stopped)
    game.tap("e")
    setattr(game, switch, not stopped)
    game.step()
    assert fixed["pressed"] == 0


def test_a_new_handler_does_not_see_old_presses(game):
    game.tap("e")
    game.step()
    fixed = watch(game, "fixed_update")
    game.step()
    assert fixed["pressed"] == 0
