"""The rope bridge example can be crossed."""

import esper

from engine import Character, ThirdPerson, Transform


def test_the_wanderer_crosses_to_the_far_bank(game):
    game.resize((0, 0))
    game.load("rope-bridge")
    esper.remove_component(game.camera, ThirdPerson)
    [(hero, legs)] = esper.get_component(Character)
    legs.walk = 4, 0, 0
    game.step(2.6)
    x, y, _ = game.get(hero, Transform).position
    assert x > 7.5
    assert abs(y) < 0.2
