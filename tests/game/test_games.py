"""The walkthrough and every example."""

import numpy as np
import pytest

from engine import App, Settings
from engine.core import paths
from frame_helpers import next_picture, tap


@pytest.fixture
def play(open_app):
    def play(name):
        app = open_app(pipeline="hdr")
        app.load(name)
        return app

    return play


def scene_only(app):
    app.overlay.caption = ""
    return next_picture(app)


@pytest.mark.filterwarnings("ignore:.*is saved without Script \\(a scene holds no code\\)$")
@pytest.mark.parametrize("name", paths.bundled_games())
def test_each_draws_a_picture_that_its_saved_scene_repeats(real_gl, tmp_path, name):
    with App((320, 180), headless=True, settings=Settings(msaa=0)) as app:
        app.load(name)
        app.overlay.caption = ""
        app.step(0)
        played = np.asarray(app.screenshot(), int)[55:]  # under where a caption may be
        app.save(tmp_path / "saved.json")
    with App((320, 180), headless=True) as app:
        app.load(tmp_path / "saved.json")
        app.step(0)
        reopened = np.asarray(app.screenshot(), int)[55:]
    assert played.std() > 10
    assert (np.abs(played - reopened) > 1).mean() < 0.001


@pytest.mark.parametrize(
    ("name", "keys"), [("light-casters", "234"), ("shadow-lab", "bbbrpev"), ("soft-shadows", "2")]
)
def test_each_key_of_an_example_changes_the_picture(play, name, keys):
    app = play(name)
    before = scene_only(app)
    for key in keys:
        tap(app, key)
        after = scene_only(app)
        assert (np.abs(after - before) > 8).any(axis=2).sum() > 20, key
        before = after


def test_the_cellar_is_dark_but_for_the_flashlight_and_yet_not_black(play):
    app, middle = play("walkthrough"), np.s_[60:120, 130:170]
    app.emit("pose", "cellar")
    lit = next_picture(app)[middle]
    tap(app, "f")
    assert 8 < next_picture(app)[middle].mean() < 0.4 * lit.mean()
