"""The rate of `fixed_update`, pausing and the time scale."""

import pytest

from engine import RigidBody
from scene_helpers import component_of


@pytest.mark.parametrize("dt", [1 / 20, 1 / 60, 1 / 144])
def test_fixed_update_runs_sixty_times_a_second_at_any_frame_rate(game, tmp_path, dt):
    script = "def fixed_update(app, dt): app.memory.setdefault('steps', []).append(dt)"
    (tmp_path / "game.py").write_text(script)
    game.load(tmp_path / "game.py")
    game.advance(1, dt)
    assert game.memory["steps"] == [1 / 60] * 60


def test_a_pause_stops_the_world_and_the_player_but_not_the_keys(game):
    ball, camera = game.spawn("sphere", RigidBody()), component_of(game.camera)
    game.input.on_press("p", lambda: setattr(game, "paused", not game.paused))
    game.tap("p")
    before = component_of(ball).position, camera.position, game.time
    game.input.move_mouse(100, 0)
    game.hold("w", seconds=0.5)
    assert (component_of(ball).position, camera.position, game.time, camera.forward) == (
        *before,
        (0, 0, -1),
    )
    game.tap("p")
    game.time_scale = 0.5
    game.advance(1)
    assert game.time - before[2] == pytest.approx(0.5)
    assert component_of(ball).position.y < -1
