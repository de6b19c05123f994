"""The "touch" and "separate" events, of solid colliders and of triggers."""

import pytest

from engine import (
    Character,
    Collider,
    RigidBody,
)
from scene_helpers import spawn_box


def touches(game):
    log = []
    for event in ("touch", "separate"):
        game.on(event, lambda *pair, event=event: log.append((event, *pair)))
    return log


def test_a_touch_is_told_to_both_sides_once_and_so_is_the_parting(game, ground):
    log, ball = touches(game), game.spawn("sphere", RigidBody(), position=(0, 1, 0))
    game.advance(4)
    assert log == [("touch", ground, ball), ("touch", ball, ground)]
    game.destroy(ball)
    game.step()
    assert log[2:] == [("separate", ground, ball)]


def test_a_trigger_reports_what_falls_through_it_but_not_the_floor_it_stands_in(game, ground):
    log = touches(game)
    zone = spawn_box(game, (-1, 2, -1), (1, 3, 1), Collider(trigger=True))
    spawn_box(game, (5, -1, 5), (6, 1, 6), Collider(trigger=True))
    ball = game.spawn("sphere", RigidBody(), position=(0, 5, 0))
    game.advance(2)
    assert [(it[0], it[2]) for it in log if it[1] == ball] == [
        ("touch", zone),
        ("separate", zone),
        ("touch", ground),
    ]
    assert len(log) == 6


def test_a_trigger_that_a_script_moves_finds_a_fixed_wall(game):
    log, wall = touches(game), game.spawn("cube", Collider(), position=(3, 0, 0))
    game.tween(shot := game.spawn(Collider(trigger=True), scale=0.2), 1, position=(3, 0, 0))
    game.advance(1.1)
    assert ("touch", shot, wall) in log


@pytest.mark.parametrize("shape", ["auto", "mesh"])
@pytest.mark.parametrize("height", [0, 0.0005, 0.01])
def test_a_character_touches_a_trigger_that_lies_flat_on_the_floor_once(game, shape, height):
    game.spawn("plane", Collider(shape), scale=20)
    plate, events = (
        game.spawn("plane", Collider(trigger=True), position=(2, height, 0), scale=2),
        [],
    )
    for name in ("touch", "separate"):
        game.on(name, lambda *_, name=name: events.append(name), plate)
    game.spawn(Character(walk=(4, 0, 0.3)))
    game.advance(1)
    assert events == ["touch", "separate"]
