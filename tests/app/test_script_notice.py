"""A game's script that is run with `python` says how to play it."""

import subprocess
import sys

import pytest

SCRIPT = "from engine import App\ndef setup(app): pass\n"
OWN_APP = "from engine.testing import MockGL\nApp(gl=MockGL()).close()\n"


@pytest.mark.parametrize(("ending", "is_told"), [("", True), (OWN_APP, False), ("1 / 0", False)])
def test_a_script_that_opens_no_app_names_the_command(tmp_path, ending, is_told):
    (tmp_path / "game.py").write_text(SCRIPT + ending)
    run = subprocess.run([sys.executable, "game.py"], cwd=tmp_path, capture_output=True, text=True)
    assert ("play it with: gloam run game.py" in run.stderr) == is_told
