"""The real window under Xvfb, played with real key and mouse events."""

import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab

from staging import unavailable

SCREEN, WINDOW = (640, 480), (400, 300)

# The walkthrough, with a report of the player's state after each frame.
REPORTER = """
import json, pathlib, esper
from engine import Camera, Flashlight, LightComponent, Transform
frames = 0
def setup(app):
    app.load("walkthrough")
def update(app, dt):
    global frames
    frames += 1
    eye, lens = esper.try_components(app.camera, Transform, Camera)
    [(_, (_, beam))] = esper.get_components(Flashlight, LightComponent)
    state = dict(frames=frames, position=eye.position, forward=eye.forward, fov=lens.fov,
                 beam=beam.enabled, size=app.size, quality=app.settings.quality)
    pathlib.Path("draft").write_text(json.dumps(state))
    pathlib.Path("draft").replace("state.json")
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the game did not answer"
        time.sleep(0.02)


@pytest.fixture(scope="module")
def display():
    if missing := [tool for tool in ("Xvfb", "xdotool", "openbox") if not shutil.which(tool)]:
        unavailable(f"{' and '.join(missing)} must be installed")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "{}x{}x24".format(*SCREEN)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        name = f":{server.stdout.readline().strip()}"
        # Focus and fullscreen need a window manager.
        with subprocess.Popen(["openbox"], env=os.environ | {"DISPLAY": name}) as manager:
            yield name
            manager.terminate()
        server.terminate()


class Player:
    def __init__(self, display, folder, game):
        self.display, self.folder, self.game = display, folder, game
        wait_until(lambda: (folder / "state.json").exists() or game.poll() is not None)
        assert game.poll() is None, game.stderr.read()
        self.window = self.xdotool("search --sync --onlyvisible --name Gloam")
        self.do(
            f"windowactivate --sync {self.window} mousemove --window {self.window} 50 50 click 1"
        )

    def xdotool(self, command):
        environment = os.environ | {"DISPLAY": self.display}
        arguments = ["xdotool", *command.split()]
        return subprocess.check_output(arguments, env=environment, text=True, timeout=60).strip()

    def state(self):
        return json.loads((self.folder / "state.json").read_text())

    def do(self, command=""):
        """Send events, and give the state once the game has surely taken them in."""
        if command:
            self.xdotool(command)
        enough = self.state()["frames"] + 4
        wait_until(lambda: self.state()["frames"] >= enough)
        return self.state()

    def screen(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display), int)


@pytest.fixture
def player(display, tmp_path):
    (tmp_path / "reporter.py").write_text(REPORTER)
    command = [
        sys.executable,
        "-m",
        "engine",
        "run",
        "reporter.py",
        "--size",
        "{}x{}".format(*WINDOW),
    ]
    environment = os.environ | {"DISPLAY": display}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
    ) as game:
        try:
            yield Player(display, tmp_path, game)
        finally:
            game.kill()


def test_the_walkthrough_plays(player):
    start = player.do()
    assert (start["size"], start["quality"]) == (list(WINDOW), "low")
    assert player.screen().std() > 5

    player.do("keydown w")
    walked = player.do("keyup w")
    assert np.subtract(walked["position"], start["position"]) @ start["forward"] > 0.05
    assert player.do()["position"] == walked["position"]

    turned = player.do("mousemove_relative 100 0")
    sine = np.cross(turned["forward"], start["forward"])[1]
    assert np.degrees(np.arcsin(sine)) == pytest.approx(100 * 0.12, abs=1)
    assert player.do("click 4")["fov"] < start["fov"]
    assert player.do("key f")["beam"] is False

    player.do("key F12")
    with Image.open(player.folder / "gloam-001.png") as screenshot:
        assert screenshot.size == WINDOW

    player.do("key Escape")
    assert player.do("mousemove_relative 40 0")["forward"] == turned["forward"]
    player.xdotool("key Escape")
    assert player.game.wait(60) == 0
    said = player.game.stderr.read().splitlines()
    assert "quality starts on low" in said[0]
    assert len(said) == 2


def test_resizing_minimising_and_fullscreen(player):
    assert player.do(f"windowsize --sync {player.window} 300 200")["size"] == [300, 200]
    assert player.do(f"windowminimize --sync {player.window}")["size"] == [0, 0]
    assert player.do(f"windowactivate --sync {player.window}")["size"] == [300, 200]

    assert player.do("key F11")["size"] == list(SCREEN)
    corners = player.screen()[[0, 0, -1, -1], [0, -1, 0, -1]]
    assert corners.any(axis=1).all()
    before = player.state()
    player.do("keydown s")
    assert player.do("keyup s")["position"] != before["position"]
    assert player.do("key F11")["size"] == [300, 200]


def test_losing_focus_stops_the_player_and_a_click_takes_the_mouse_with_no_jump(player):
    player.do("keydown w")
    command = [sys.executable, "-m", "engine", "run", "light-casters", "--size", "50x50"]
    with subprocess.Popen(command, env=os.environ | {"DISPLAY": player.display}) as other:
        try:
            stopped = player.do("search --sync --onlyvisible --name casters windowactivate --sync")
            assert player.do("keyup w")["position"] == stopped["position"]
        finally:
            other.kill()
    player.do(f"windowactivate --sync {player.window}")
    player.do(f"mousemove --window {player.window} 380 20")
    back = player.do("click 1")
    assert (back["position"], back["forward"]) == (stopped["position"], stopped["forward"])
    assert player.do("mousemove_relative 30 0")["forward"] != back["forward"]
    assert player.do("key w")["position"] != back["position"]


def test_a_window_and_a_headless_app_follow_each_other_in_one_process(display, gloam):
    result = gloam("doctor", DISPLAY=display)
    assert (result.returncode, result.stdout.count(" ok, ")) == (0, 2)
