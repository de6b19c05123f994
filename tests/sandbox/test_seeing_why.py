"""The frame view, and the debug displays of the View menu."""

import numpy as np
import pytest

from engine import Camera, Collider, LightComponent, Material, RenderPass, TextureSlot, Transform
from engine.components.settings import VIEWS
from engine.render.overlay import legends
from engine.render.pass_recorder import PassRecorder

FLOOR = {"Name": {"text": "floor"}, "Transform": {"scale": [4, 1, 4]}, "MeshRef": {}}
BALL = {
    "Name": {"text": "ball"},
    "Transform": {"position": [0, 3, 0]},
    "Collider": {"size": 0.5},
    "RigidBody": {},
    "Joint": {"kind": "ball"},
}
MARKS = TextureSlot("marks", "rgba16f")


class Marking(RenderPass):
    writes = (MARKS,)

    def draw(self, view, gpu):
        gpu.begin(MARKS)
        gpu.clear((0, 50, 0, 1))


@pytest.fixture
def cards(monkeypatch):
    """The name and the key of each legend that has been drawn."""
    drawn, card = [], legends.card

    def noting(legend, key, scale):
        drawn.append((legend.name, key))
        return card(legend, key, scale)

    monkeypatch.setattr(legends, "card", noting)
    return drawn


def test_the_frame_view_lists_each_pass_in_order_with_its_own_draws(edit, game):
    ui = edit(FLOOR)
    game.add_system(Marking())
    ui.settle()
    ui.click("Frame##page")
    ui.settle()
    recorder = game._runtime.renderer.recorder
    records = {it.key[1]: it for it in recorder.records if it.is_enabled}
    assert [it for it in records if it in game.systems] == [
        it for it in game.systems if it in records
    ]
    assert records["lit"].triangles == 12
    assert records["lit"].draw_calls == 1
    assert records["Marking"].picture.slot is MARKS
    assert records["lit"].key in recorder.gpu_seconds
    assert "off: shadows" in ui.words
    ui.click("##pass lit 0 0")
    assert "1200 x 900" in ui.words
    ui.press("escape")
    assert "1200 x 900" not in ui.words


def test_the_frame_view_never_waits_and_leaves_nothing_once_closed(edit, game):
    ui, device = edit(FLOOR), game._runtime.device

    def held():
        return sum(kind == "Query" for kind, _ in device._live), len(renderer.pool.images)

    renderer = game._runtime.renderer
    before = held()
    ui.press("0")
    waits = game.gl._state.waits
    ui.settle(10)
    assert game.gl._state.waits == waits
    assert held()[0] > before[0]
    ui.press("0")
    ui.settle()
    assert held() == before
    ui.press("0")
    ui.press("f2")
    assert renderer.recorder is None


def test_the_pictures_show_what_each_pass_wrote_and_change_nothing(open_app):
    app = open_app((64, 64))
    app.spawn(Camera(), position=(0, 1.7, 4))
    app.spawn("cube", Material(color="#ff0000", shading="unlit"), position=(0, 2.6, 0), scale=1.5)
    app.spawn(LightComponent("spot"), position=(0, 2.6, 9))
    app.add_system(Marking())
    app.step(0)
    app.step(0)
    plain, draws, renderer = app.screenshot(), app.stats.draw_calls, app._runtime.renderer
    recorder = renderer.recorder = PassRecorder(renderer)
    recorder.room = recorder.large_room = 32, 32
    recorder.enlarged = (0, "lit", 0), "scene_depth"
    app.step(0)
    assert (app.screenshot(), app.stats.draw_calls) == (plain, draws)
    records = {it.key[1]: it for it in recorder.records}

    def pixels(picture):
        return renderer.pool.framebuffer((picture.texture,)).read()[..., :3].astype(int)

    for name in ("lit", "post"):
        lower, upper = np.array_split(pixels(records[name].picture), 2)
        assert (upper[..., 0] > 200).sum() > 10 > (lower[..., 0] > 200).sum()
    assert pixels(records["Marking"].picture)[0, 0].argmax() == 1
    for picture in (records["lit"].large_picture, records["shadows"].picture):
        red, _, blue = pixels(picture).reshape(-1, 3).T
        assert ((red == blue) & (red > 30)).any()  # the cube
        assert (blue > red + 20).any()  # nothing


@pytest.mark.parametrize(
    ("label", "moved", "height"),
    [("Colliders", "ball", 3.25), ("Joints", "ball", 3.06), ("Navigation mesh", "floor", 0.54)],
)
def test_an_overlay_shows_before_time_passes_and_follows_an_edit(
    edit, game, monkeypatch, label, moved, height
):
    ui, tops = edit(FLOOR | {"Collider": {}}, BALL), []
    overlay = game._runtime.schedule.systems["overlay"]

    def note(frame, picture, lines):
        tops.append(lines[:, 1].max(initial=-9) + frame.origin[1])

    monkeypatch.setattr(overlay, "_draw_lines", note)
    ui.click("View", label)
    ui.settle(12)
    assert tops[-1] == pytest.approx(height, abs=0.06)
    transform = game.get(game.find(moved), Transform)
    ui.assign(transform, "position", transform.position + np.array([0, -0.4, 0]))
    ui.settle(12)
    assert tops[-1] == pytest.approx(height - 0.4, abs=0.06)
    assert game.time == 0


def test_bounced_light_is_a_switch_and_no_edit(edit, game, cards):
    ui = edit(FLOOR)
    ui.click("View", "Bounced light")
    assert (game.settings.view, cards[-1][0]) == ("bounce", "Bounced light view")
    ui.click("View", "Bounced light")
    assert game.settings.view == "lit"
    assert ui.editor.files.is_saved


def test_each_view_of_a_running_game_says_what_it_shows(game, cards):
    game.spawn("cube", Collider())
    game.settings.view = "normals"
    game.step()
    assert not cards  # a program's own picture stays bare
    game.settings.view = "lit"
    for key in ["f4"] * len(VIEWS) + ["f5", "f6"]:
        game.tap(key)
        game.step()
    assert len({name for name, key in cards if key == "F4"}) == len(VIEWS) - 1
    assert cards[-2:] == [("Shadow maps", "F5"), ("Light shapes", "F6")]
