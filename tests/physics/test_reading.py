"""The quick way to read many of Rapier's bodies gives what their fields do."""

import numpy as np

from engine import Character, Collider, RigidBody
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
