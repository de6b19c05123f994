"""What the walkthrough and the examples draw on real GL."""

import numpy as np
import pytest

from engine import App, Settings
from engine.core import paths
from frame_helpers import next_picture, tap

# A scene holds no pass, which is code, and none of Beacon's abbey, which is Transient.
NOT_SAVED_WHOLE = ("outline", "own-shadows", "beacon")


@pytest.mark.filterwarnings("ignore:.*is saved without Script \\(a scene holds no code\\)$")
@pytest.mark.filterwarnings(
    r"ignore:.*is saved without (Hud\w+\.on_\w+,? )+\(a scene holds no code"
)
@pytest.mark.parametrize("name", [it for it in paths.bundled_games() if it not in NOT_SAVED_WHOLE])
def test_a_game_saved_as_a_scene_draws_the_same_picture(real_gl, tmp_path, name):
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


def test_with_no_bounce_the_cellar_is_dark_but_for_the_flashlight_and_yet_not_black(open_app):
    app, middle = open_app(pipeline="hdr"), np.s_[60:120, 130:170]
    app.load("walkthrough")
    app.settings.bounce = False
    app.emit("pose", "cellar")
    lit = next_picture(app)[middle]
    tap(app, "f")
    assert 8 < next_picture(app)[middle].mean() < 0.4 * lit.mean()


def test_the_outline_goes_round_the_mesh_that_is_clicked(open_app):
    def middle_of_the_orange():
        red, green, blue = np.moveaxis(next_picture(app), 2, 0)
        return np.nonzero((red > 230) & (green > 150) & (blue < 130))[1].mean()

    app = open_app(pipeline="hdr", quality="low")
    app.load("outline")
    assert middle_of_the_orange() == pytest.approx(162, abs=5)
    app.input.point_mouse(83, 85)  # at the cone
    tap(app, "mouse_left")
    assert middle_of_the_orange() == pytest.approx(85, abs=5)


def test_stippled_shadows_darken_with_the_opacity_of_the_glass(open_app):
    app = open_app(pipeline="hdr")
    app.load("own-shadows")
    picture = next_picture(app)
    shadows = [picture[94:102, x : x + 12, 0].mean() for x in (20, 82, 132, 182, 232)]
    assert np.diff(shadows).max() < -10
