"""Playing a real window under Xvfb, with real key and mouse events."""

import json
import os
import subprocess
import time

import numpy as np
from PIL import ImageGrab

SCREEN = (1000, 700)

# With `Reporter(app, state)`, a game writes down `state(app)` after each frame.
REPORTING = """
import esper, json, pathlib
class Reporter(esper.Processor):
    def __init__(self, app, state):
        self.app, self.state = app, state
        app.add_system(self, after="overlay")
    def process(self, dt):
        frames = self.app.memory["frames"] = self.app.memory.get("frames", 0) + 1
        pathlib.Path("draft").write_text(json.dumps({"frames": frames, **self.state(self.app)}))
        pathlib.Path("draft").replace("state.json")
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the game did not answer"
        time.sleep(0.02)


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
