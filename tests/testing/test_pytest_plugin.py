"""The fixtures that a game's own tests get, run by a pytest of their own."""

import re
import shutil

from engine.core import paths
from process_fixtures import run_pytest

TESTS = """
def play(app, key):
    app.resize((160, 90))
    app.load("main.py")
    app.settings.bounce = False
    app.tap(key)
    return app

def test_same(headless_app):
    play(headless_app, "x").assert_picture("pictures/room.png")

def test_changed(headless_app):
    play(headless_app, "f").assert_picture("pictures/room.png")

def test_missing(headless_app):
    play(headless_app, "x").assert_picture("pictures/other.png")

def test_draws(mock_app):
    assert sum(draw.program == "post.frag" for draw in play(mock_app, "x").draws) == 1
"""


def test_a_reference_picture_is_made_on_request_and_then_guards_the_frame(real_gl, tmp_path):
    game = shutil.copytree(paths.TEMPLATE, tmp_path / "game")
    (game / "test_main.py").write_text(TESTS)
    assert "1 passed" in run_pytest(game, "--update-pictures", "-k", "test_same").stdout
    report = run_pytest(game, "-rA").stdout
    assert dict(re.findall(r"^(?=(?:PASSED|FAILED) \S+::(\w+))(\w+)", report, re.MULTILINE)) == {
        "test_same": "PASSED",
        "test_changed": "FAILED",
        "test_missing": "FAILED",
        "test_draws": "PASSED",
    }
    assert "of the pixels differ" in report
    assert "other.png: `pytest --update-pictures` makes it" in report
    assert {it.name for it in (game / "pictures").iterdir()} == {"room.png", "room.actual.png"}
