"""What the editor does when there are too many entities for one frame, or for their icons."""

import esper
import pytest

from engine import MeshRef, Transform
from engine.sandbox import progress
from engine.sandbox.placing import surfaces
from engine.sandbox.viewport import icons


@pytest.fixture
def cubes(ui, game):
    made = [game.spawn("cube", position=(0, 9 - 2 * n, 0)) for n in range(4)]
    ui.editor.state.selection.set(made)
    return made


def test_a_long_command_says_what_it_is_doing_before_it_starts(ui, game, cubes, monkeypatch):
    monkeypatch.setattr(progress, "MANY", 4)
    game.hold("lctrl", "d", seconds=1 / 60)
    game.step()
    assert ("Duplicating 4 entities" in ui.words, len(esper.get_component(MeshRef))) == (True, 4)
    ui.settle()
    assert ("Duplicating" in ui.words, len(esper.get_component(MeshRef))) == (False, 8)


@pytest.mark.parametrize(
    ("key", "heights"), [("escape", [9, 7, 5, 3]), ("x", [3.5, 2.5, 1.5, 0.5])]
)
def test_a_long_drop_goes_on_over_frames_unless_it_is_cancelled(
    ui, game, cubes, monkeypatch, key, heights
):
    monkeypatch.setattr(surfaces, "_DROPPED_A_STEP", 1)
    monkeypatch.setattr(progress, "_SLICE", -1)
    ui.press("end")
    assert "Dropping 4 entities" in ui.words
    ui.press(key)
    assert [game.get(it, Transform).position.y for it in cubes] == pytest.approx(heights)
    assert ("Dropping" in ui.words, ui.selection) == (False, cubes)


def test_what_is_too_far_for_an_icon_has_a_dot_that_selects_it(ui, game, monkeypatch):
    monkeypatch.setattr(icons, "MOST_ICONS", 1)
    _, far = (game.spawn(position=(0, 0, z)) for z in (2, -3))
    ui.click((0, 0, -3))
    assert ui.selected == far
