"""The two small games among the examples, played through their input.

A game in a minimised window, of size (0, 0), plays as usual but spends no time on drawing.
"""

from statistics import mean

import pytest

from engine import HudText, Transform

DT = 1 / 7  # Long frames keep the tests quick: the player walks half a metre in each.


def banner(app):
    return app.get(app.find("banner"), HudText).text


def walk(app, keys):
    """A metre for each key."""
    for key in keys:
        app.hold(key, seconds=2 * DT, dt=DT)


def middle_of_the_spray(app):
    return mean(app.get(drop, Transform).position.x for drop in app.tagged("drop"))


def test_a_player_in_the_open_is_caught_and_starts_again(game):
    game.resize((0, 0))
    game.load("stealth")
    walk(game, "wwwwwwdddddd")
    assert banner(game) == "Caught!"
    game.advance(3, dt=DT)
    assert banner(game) != "Caught!"
    assert game.get(game.find("player"), Transform).position.z == pytest.approx(8)


def test_a_shadow_hides_the_player_until_the_hedge_is_gone(game):
    game.resize((0, 0))
    game.load("stealth")
    walk(game, "wwdd")
    game.advance(9, dt=2 * DT)
    assert banner(game) != "Caught!"
    (hedge,) = game.light_at(game.find("player")).blocked.values()
    game.destroy(hedge)
    game.advance(2 * DT, dt=DT)
    assert banner(game) == "Caught!"


def test_slipping_behind_the_guards_wins_the_gem(game):
    game.resize((0, 0))
    game.load("stealth")
    walk(game, "ddwwwwddddddssddddddddwwww")
    assert banner(game) == "The gem is yours!"


def test_200_drops_come_and_go_each_second(game):
    game.resize((0, 0))
    game.load("fountain")
    game.advance(3, dt=DT)
    before = set(game.tagged("drop"))
    game.advance(1, dt=DT)
    after = set(game.tagged("drop"))
    assert len(after - before) == pytest.approx(200, rel=0.1)
    assert len(after) == pytest.approx(len(before), rel=0.1)


def test_holding_the_mouse_aims_the_jet_and_topples_a_ball(game):
    game.load("fountain")
    game.aim(max(game.tagged("ball"), key=lambda it: game.get(it, Transform).position.x))
    game.advance(1, dt=DT)
    assert middle_of_the_spray(game) == pytest.approx(0, abs=0.3)
    balls = len(game.tagged("ball"))
    game.hold("mouse_left", seconds=3.5, dt=DT)
    assert middle_of_the_spray(game) > 2
    assert len(game.tagged("ball")) == balls - 1


def test_many_shadows_counts_its_maps_only_once_they_are_drawn(game):
    game.load("many-shadows")
    game.step()
    assert game.overlay.caption.startswith("64 spot lights")
    game.step()
    assert game.overlay.caption == "63 of 63 shadow maps redrawn"  # one is out of view


def test_the_wanderer_runs_up_the_stairs_with_the_camera_behind(game):
    game.resize((0, 0))
    game.load("third-person")
    game.hold("forward", "sprint", seconds=2, dt=DT)
    hips, camera = (
        game.get(it, Transform).world_position for it in (game.find("hips"), game.camera)
    )
    assert hips.y > 1.8
    assert camera.z - hips.z == pytest.approx(4, abs=0.3)
