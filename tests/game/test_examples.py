"""The two small games among the examples, played through their input."""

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


def test_a_player_in_the_open_is_caught_and_starts_again(mock_app):
    mock_app.load("stealth")
    walk(mock_app, "wwwwwwdddddd")
    assert banner(mock_app) == "Caught!"
    mock_app.advance(3, dt=DT)
    assert banner(mock_app) != "Caught!"
    assert mock_app.get(mock_app.find("player"), Transform).position.z == pytest.approx(8)


def test_a_shadow_hides_the_player_until_the_hedge_is_gone(mock_app):
    mock_app.load("stealth")
    walk(mock_app, "wwdd")
    mock_app.advance(9, dt=2 * DT)
    assert banner(mock_app) != "Caught!"
    (hedge,) = mock_app.light_at(mock_app.find("player")).blocked.values()
    mock_app.destroy(hedge)
    mock_app.advance(2 * DT, dt=DT)
    assert banner(mock_app) == "Caught!"


def test_slipping_behind_the_guards_wins_the_gem(mock_app):
    mock_app.load("stealth")
    walk(mock_app, "ddwwwwddddddssddddddddwwww")
    assert banner(mock_app) == "The gem is yours!"


def test_200_drops_come_and_go_each_second(mock_app):
    mock_app.load("fountain")
    mock_app.advance(3, dt=DT)
    before = set(mock_app.tagged("drop"))
    mock_app.advance(1, dt=DT)
    after = set(mock_app.tagged("drop"))
    assert len(after - before) == pytest.approx(200, rel=0.1)
    assert len(after) == pytest.approx(len(before), rel=0.1)


def test_holding_the_mouse_aims_the_jet_and_topples_a_ball(mock_app):
    mock_app.load("fountain")
    mock_app.aim(
        max(mock_app.tagged("ball"), key=lambda it: mock_app.get(it, Transform).position.x)
    )
    mock_app.advance(1, dt=DT)
    assert middle_of_the_spray(mock_app) == pytest.approx(0, abs=0.3)
    balls = len(mock_app.tagged("ball"))
    mock_app.hold("mouse_left", seconds=3.5, dt=DT)
    assert middle_of_the_spray(mock_app) > 2
    assert len(mock_app.tagged("ball")) == balls - 1


def test_many_shadows_counts_its_maps_only_once_they_are_drawn(mock_app):
    mock_app.load("many-shadows")
    mock_app.step()
    assert mock_app.overlay.caption.startswith("64 spot lights")
    mock_app.step()
    assert mock_app.overlay.caption == "63 of 63 shadow maps redrawn"  # one is out of view
