"""Drives a real window under Xvfb, with real key and mouse events."""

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
    """Wait until `condition()` is true, and fail if that takes a minute."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition was not met in a minute"
        time.sleep(0.02)


class Player:
    """Sends real events to a game's window, and reads what the game's `Reporter` writes."""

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
        """Return what the game reported after its latest frame."""
        return json.loads((self.folder / "state.json").read_text())

    def do(self, command=""):
        """Send xdotool's events, and return the state once the game has run four more frames."""
        if command:
            self.xdotool(command)
        enough = self.state()["frames"] + 4
        return self.wait_for(lambda state: state["frames"] >= enough)

    def wait_for(self, condition):
        """Return the state once `condition(state)` is true, or fail as soon as the game ends.

        Use this for what goes through the window manager, which keeps no pace with the frames.
        """

        def is_met():
            assert self.game.poll() is None, f"the game has ended: {self.game.stderr.read()}"
            return condition(self.state())

        wait_until(is_met)
        return self.state()

    def screen(self):
        """Return the pixels of the whole X screen."""
        return np.asarray(ImageGrab.grab(xdisplay=self.display), int)
