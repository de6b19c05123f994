"""The two small games among the examples."""

import esper

from engine import HudText, RigidBody, Transform


def news():
    return esper.get_component(HudText)[0][1].text


def test_a_thief_in_a_torch_is_seen_and_one_at_the_gold_takes_it(game):
    game.load("stealth")
    thief = game.get(game.find("thief"), Transform)
    game.hold("d", seconds=6, dt=0.1)
    assert news().startswith("Seen")
    thief.position = 9, 0.5, -4.5
    game.hold("d", seconds=0.5, dt=0.1)
    assert news().startswith("Yours")


def test_the_fountain_keeps_its_count_and_a_click_throws_things_up(game):
    def rising():
        return sum(
            body.velocity[1] > 1 and abs(body.velocity[0]) > 3
            for _, body in esper.get_component(RigidBody)
        )

    game.load("fountain")
    game.advance(3.5, 0.25)
    before = rising()
    game.input.point_mouse(160, 60)
    game.tap("mouse_left")
    assert len(esper.get_component(RigidBody)) == 600
    assert rising() > before + 10
