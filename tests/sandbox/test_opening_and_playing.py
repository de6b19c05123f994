"""Opening the sandbox, holding and playing the game, and the editor's own camera."""

import subprocess
import sys

import numpy as np
import pytest

from engine import (
    GloamWarning,
    RigidBody,
    Transform,
    sandbox,
)


def test_slimgui_is_not_imported_until_it_is_opened():
    program = (
        "import sys; from engine import App; from engine.testing import MockGL\n"
        "app = App(gl=MockGL()); app.step(); print('slimgui' in sys.modules)\n"
        "app.overlay.sandbox = True; app.step(); print('slimgui' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"False", b"True"]


def test_with_no_slimgui_the_game_goes_on_and_one_warning_says_why(game, monkeypatch):
    monkeypatch.setattr(sandbox, "is_available", lambda: False)
    with pytest.warns(GloamWarning, match="slimgui"):
        game.tap("f2")
    game.advance(0.5)
    assert game.time > 0.5


def test_the_sandbox_holds_the_game_steps_it_and_plays_it_slowly(ui, game):
    ticks = []
    game.on("update", ticks.append)
    ball = game.get(game.spawn("sphere", RigidBody(), position=(0, 9, 0)), Transform)
    ui.settle()
    assert (ticks, ball.position.y) == ([], 9)
    ui.click("Step")
    assert ticks == [1 / 60]
    assert 8.99 < ball.position.y < 9
    ui.click("##speed", along=0.5)
    ui.click("Play")
    assert ticks[-1] == pytest.approx(0.5 / 60, rel=0.1)
    game.tap("f2")
    game.step()
    assert ticks[-1] == 1 / 60


def test_the_free_camera_leaves_the_player_who_gets_no_keys(ui, game):
    player, pressed = game.get(game.camera, Transform), []
    game.input.on_press("s", lambda: pressed.append(True))
    ui.click("Play")
    game.hold("s", seconds=1)
    frame = game._runtime.frame_state.frame
    assert np.linalg.norm(frame.main.camera.position - frame.player.position) == pytest.approx(
        4, abs=0.2
    )
    assert (player.position, pressed) == ((3, 3, 8), [])
    ui.press("home")
    assert game._runtime.frame_state.frame.main.camera is game._runtime.frame_state.frame.player


def test_culling_can_stay_with_the_player(ui, game):
    game.spawn("cube")
    game.spawn("cube", position=(5, 5, 13))  # behind the player
    game.hold("s", "lshift", seconds=1)
    assert game.stats.meshes_visible == 2
    ui.click("View", "Cull and fit cascades for the player")
    assert game.stats.meshes_visible == 1
