import esper
import numpy as np
import pytest

from engine import Flashlight
from staging import part, tap


@pytest.fixture
def player(app):
    app.load("walkthrough")
    return part(app.camera)


def walk(app, player, x, z, seconds=0.25):
    """Head for a point with W held, for long enough to get there."""
    app.input.press("w")
    for _ in range(40):
        distance = np.hypot(x - player.position.x, z - player.position.z)
        if distance < 0.05:
            break
        player.look_at((x, player.position.y, z))
        app.step(min(seconds, distance / 2.6))
    app.input.release("w")
    return player.position.x, player.position.z


def test_the_doors_lead_from_the_yard_through_the_lamp_room_to_the_dark_room(app, player):
    for stop in ((-2.5, 1), (-2.5, -1.5), (0.5, -2.6), (4, -2.6)):
        assert walk(app, player, *stop) == pytest.approx(stop, abs=0.05)


@pytest.mark.parametrize("seconds", [0.25, 2])
def test_a_wall_stops_the_player_however_long_a_frame_takes(app, player, seconds):
    assert walk(app, player, -4.4, -3, seconds)[1] == pytest.approx(0.35, abs=0.02)


def test_pushing_into_a_corner_blocks_but_never_traps(app, player):
    assert walk(app, player, -12, 18) == pytest.approx((-8.65, 14.65), abs=0.02)
    assert walk(app, player, -5, 11) == pytest.approx((-5, 11), abs=0.05)


def test_the_beam_starts_on_the_players_side_of_a_wall(app, player):
    walk(app, player, -12, 10.4)
    [(torch, _)] = esper.get_component(Flashlight)
    for angle in np.arange(0, 6.3, 0.4):
        player.look_at(
            player.position + np.array([np.cos(angle), np.sin(3 * angle), np.sin(angle)])
        )
        app.step()
        assert part(torch).position.x > -9


def test_n_visits_four_viewpoints_and_returns(app, player):
    places = []
    for _ in range(5):
        tap(app, "n")
        places.append(tuple(player.position))
    assert len(set(places)) == 4
