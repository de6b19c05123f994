"""Fixtures that run the `gloam` command, and games in a real window."""

import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys

import pytest

from host import skip_or_fail
from window_driver import REPORTING, SCREEN, Player, wait_until


def run_pytest(folder, *flags):
    """Run a game's own tests in a new process, from the folder above the game's."""
    command = [sys.executable, "-m", "pytest", "-q", *flags, folder.name]
    return subprocess.run(command, cwd=folder.parent, capture_output=True, text=True, timeout=200)


@pytest.fixture
def python(tmp_path):
    """Run Python in a new process, in an empty folder and with no display."""

    def python(*arguments, **environment):
        outer = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=outer | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=200,
        )

    return python


@pytest.fixture
def gloam(python):
    """Run the `gloam` command in the same way."""
    return functools.partial(python, "-m", "engine")


def _has_window_manager(environment):
    command = ["xdotool", "get_num_desktops"]
    return subprocess.run(command, env=environment, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def display():
    """Start Xvfb and a window manager, and give the name of their display."""
    if missing := [
        tool for tool in ("Xvfb", "xdotool", "openbox", "setxkbmap") if not shutil.which(tool)
    ]:
        skip_or_fail(f"{' and '.join(missing)} must be installed")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "{}x{}x24".format(*SCREEN)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        name = f":{server.stdout.readline().strip()}"
        # Focus and fullscreen need a window manager.
        environment = os.environ | {"DISPLAY": name}
        with subprocess.Popen(["openbox"], env=environment) as manager:
            try:
                wait_until(lambda: _has_window_manager(environment))
                yield name
            finally:
                manager.terminate()
                server.terminate()


@pytest.fixture
def launch(display, tmp_path):
    """Run a script in a window, from a folder of its own, and return its Player."""
    with contextlib.ExitStack() as games:

        def launch(script, size=(400, 300), **environment):
            (tmp_path / "game.py").write_text(REPORTING + script)
            command = [sys.executable, "-m", "engine", "run", "game.py"]
            game = subprocess.Popen(
                [*command, "--size", "{}x{}".format(*size)],
                cwd=tmp_path,
                env=os.environ | {"DISPLAY": display} | environment,
                stderr=subprocess.PIPE,
                text=True,
                # A shell's background job ignores Ctrl-C, and so would all that it starts.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            games.callback(games.enter_context(game).kill)
            return Player(display, tmp_path, game)

        yield launch
