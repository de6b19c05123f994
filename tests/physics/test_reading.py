"""The quick way to read many of Rapier's bodies gives what their fields do."""

import esper
import numpy as np
import pytest

from engine import Character, Collider, RigidBody, Transform
from engine.physics.solver import reading


def test_bodies_are_read_from_their_bytes_exactly(game, ground):
    for index in range(6):
        body = game.spawn(RigidBody(spin=(index, 20, 3)), position=(3 * index, 0.6, 0))
        for part in range(index):
            game.spawn("cube", Collider(), parent=body, position=(0.1, 0, part))
    game.spawn(Character(), position=(3, 1.2, 0))
    game.step(0.5)
    natives = [
        it.handle.native for it in game._active().physics.simulation().bodies.by_slot.values()
    ]
    assert reading._places() is not None
    assert np.array_equal(reading.read_bodies(natives), reading.read_fields(natives))


CHANGES = {
    "nothing": lambda game, bodies: None,
    "one goes": lambda game, bodies: game.destroy(bodies[2]),
    "one comes": lambda game, bodies: spawn_spinning(game, 9),
    "one grows as another shrinks": lambda game, bodies: setattr(
        game.get(game.find("part"), Transform), "parent", bodies[6]
    ),
    "one is ridden": lambda game, bodies: game.spawn(Character(), position=(3, 0.5, 0)),
    "one is fixed": lambda game, bodies: esper.remove_component(bodies[3], RigidBody),
}


def spawn_spinning(game, index):
    body = RigidBody(spin=(0, 9 * index, 0), velocity=(0, 0, 0.1 * index), gravity_scale=0)
    return game.spawn("cube", body, Collider(), position=(3 * index, 0, 0))


@pytest.mark.parametrize("change", CHANGES)
def test_the_whole_set_is_read_exactly_before_and_after_a_change(game, monkeypatch, change):
    def read(reader, world, bodies, rows, real=reading.SetReader.read):
        found = real(reader, world, bodies, rows)
        assert np.array_equal(found, reading.read_bodies([it.native for it in bodies]))
        used_the_set.append(reader._starts is not None)
        return found

    used_the_set = []
    monkeypatch.setattr(reading.SetReader, "read", read)
    bodies = [spawn_spinning(game, index) for index in range(1, 9)]
    game.spawn("cube", Collider(), parent=bodies[1], position=(0, 1, 0), name="part")
    game.step(0.2)
    assert used_the_set[-1]
    CHANGES[change](game, bodies)
    game.step(0.2)
    assert used_the_set[-1] or change == "one is ridden"


def test_the_bodies_are_found_in_the_set_once_while_they_are_pushed(game, monkeypatch):
    searches, real = [], reading.SetReader._find_starts
    monkeypatch.setattr(
        reading.SetReader, "_find_starts", lambda *it: searches.append(1) or real(*it)
    )
    balls = [game.spawn("sphere", RigidBody(), position=(2 * x, 0, 0)) for x in range(8)]
    for frame in range(16):
        game.get(balls[frame % 8], RigidBody).spin = 0, 9000 * (frame % 2), 0
        game.step()
    assert searches == [1]


def test_a_body_that_does_not_turn_is_not_reported_as_turned(game):
    bodies = [game.spawn("cube", RigidBody(spin=(0, x, 0)), position=(x, 0, 0)) for x in (0, 9)]
    game.step(0.1)
    scene = game._active().scene
    (follower := scene.follow()).take()
    game.step(0.1)
    changes, slots = follower.take(), [scene.slot_of(it) for it in bodies]
    assert changes.moved[slots].all()
    assert changes.reshaped[slots].tolist() == [False, True]
