"""Loading a game's script, with its `setup`, its `update` and the modules beside it."""

import sys

import esper
import pytest

from engine import App, GloamError, Transform
from engine.testing import MockGL
from frame_helpers import draws_of

CRATES = """
import esper
from engine import MeshRef, Transform

def setup(app):
    global first, transform
    transform = Transform()
    first = esper.create_entity(transform, MeshRef("cube"))

def update(app, dt):
    transform.position.x += dt
    esper.create_entity(Transform(), MeshRef("cube"))
    if transform.position.x == 1:
        esper.delete_entity(first)
"""


def test_what_a_script_does_shows_in_the_same_frame(app, gl, tmp_path):
    (tmp_path / "game.py").write_text(CRATES)
    app.load(tmp_path / "game.py")
    [(_, transform)] = esper.get_component(Transform)
    for _ in range(3):
        app.step(0.5)
    assert [draw.instances for draw in draws_of(gl, "lit.frag")] == [2, 2, 3]
    assert transform.position.x == 1.5


def test_each_game_imports_the_modules_beside_it(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "story.py").write_text(f"TITLE = {name!r}")
        script = tmp_path / name / "game.py"
        script.write_text("import story\ndef setup(app): app.overlay.caption = story.TITLE")
        with App(gl=MockGL()) as app:
            app.load(script)
            assert app.overlay.caption == name
    assert "story" not in sys.modules


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x = 1", "neither setup"), ("def update(dt): pass", r"def update\(app, dt\)")],
)
def test_a_script_of_the_wrong_shape_is_told_the_right_one(app, tmp_path, text, cause):
    (tmp_path / "game.py").write_text(text)
    with pytest.raises(GloamError, match=cause):
        app.load(tmp_path / "game.py")
