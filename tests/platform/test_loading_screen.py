"""A real window while its game loads."""

import os
import subprocess
import sys

import numpy as np
from PIL import ImageGrab

from window_driver import wait_until

ENDLESS = """
import time
def setup(app):
    time.sleep(1000)
"""


def test_an_endless_setup_shows_a_title_and_a_bar_and_its_window_can_be_closed(display, tmp_path):
    def count(color):
        screen = np.asarray(ImageGrab.grab(xdisplay=display))
        middle = screen[screen.shape[0] // 2 - 100 :][:200]
        return (middle == color).all(axis=2).sum()

    (tmp_path / "endless.py").write_text(ENDLESS)
    environment = os.environ | {"DISPLAY": display}
    command = [sys.executable, "-m", "engine", "run", "endless.py", "--size", "400x300"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as game:
        try:
            wait_until(lambda: count((255, 196, 112)) > 20)  # so the bar has grown
            assert count((255, 255, 255)) > 100
            close = "xdotool search --onlyvisible --name Gloam windowactivate --sync"
            subprocess.run(close.split(), env=environment, check=True, timeout=60)
            subprocess.run(["xdotool", "key", "alt+F4"], env=environment, check=True, timeout=60)
            assert game.wait(60) == 0
            assert b"Traceback" not in game.stderr.read()
        finally:
            game.kill()
