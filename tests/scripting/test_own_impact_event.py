"""A game that already had an event of this name keeps it."""

from engine import Collider, RigidBody


def test_a_game_that_emits_its_own_impact_does_not_get_the_engines(game):
    seen = []
    game.on("impact", lambda damage: seen.append(damage))
    game.spawn("plane", Collider(), scale=9)
    game.spawn("cube", RigidBody(), position=(0, 1, 0))
    game.step(1)
    game.emit("impact", 3)
    assert seen == [3]
