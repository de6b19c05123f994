"""What the command does and says on a machine with no display, or with a poor driver."""

import itertools
import sys

import numpy as np
import pytest

from frame_helpers import read_pixels

pytestmark = pytest.mark.usefixtures("real_gl")
# It draws as tests/game/test_game_pictures.py does, so that the driver compiles each program once.
WITH_SMALL_STILLS = """
import functools
from engine import App, Settings
from engine.cli import commands
from engine.gpu.driver import Driver
from engine.gpu.software_tuning import SoftwareTuning
Driver.tuning = SoftwareTuning()
commands.App = functools.partial(App, settings=Settings(msaa=0, reflections=False))
commands._STILL_SIZE = 160, 90
raise SystemExit(commands.main([]))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs X11's and Mesa's variables")


@on_linux
def test_with_no_display_the_walkthrough_becomes_a_sheet_of_stills(python, tmp_path):
    result = python("-c", WITH_SMALL_STILLS)
    assert (result.returncode, "no display" in result.stderr) == (0, True)
    halves = np.split(read_pixels(tmp_path / "walkthrough.png").astype(int), 2)
    stills = [still for half in halves for still in np.split(half, 2, axis=1)]
    assert min(still.std() for still in stills) > 10
    assert min(np.abs(one - other).mean() for one, other in itertools.combinations(stills, 2)) > 10


@on_linux
def test_with_no_display_run_says_what_to_do(gloam):
    result = gloam("run", "shadow-lab")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "no display" in result.stderr
    assert "gloam render" in result.stderr


@on_linux
@pytest.mark.parametrize(
    "machine",
    [
        {"MESA_GL_VERSION_OVERRIDE": "3.1"},
        {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"},
    ],
)
def test_an_old_or_absent_driver_is_named_with_a_remedy(gloam, machine):
    result = gloam("render", "shadow-lab", "-o", "out.png", **machine)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert "OpenGL 3.3" in result.stderr
    assert "Update the graphics driver" in result.stderr


@on_linux
def test_doctor_reports_the_driver_and_what_is_missing(gloam):
    result = gloam("doctor")
    assert result.returncode == 0
    assert all(
        part in result.stdout for part in ("OpenGL 3.3", "MSAA", "MISSING: there is no display")
    )
