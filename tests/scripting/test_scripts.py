"""Scripts, and users' own processors."""

import sys

import esper
import pytest

from engine import App, GloamError, Transform
from engine.testing import MockGL
from frame_helpers import draws_of, next_draws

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


class Idle(esper.Processor):
    def process(self, dt):
        self.dt = dt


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


def test_the_systems_run_in_order(app):
    app.step()
    assert " ".join(app.stats.system_ms) == (
        "input scripts physics animation flashlight transforms sound visibility "
        "shadows fog occlusion lit post hud overlay sandbox"
    )


SYSTEMS = (
    *("input", "scripts", "physics", "animation", "flashlight", "transforms", "sound"),
    *("visibility", "shadows", "fog", "occlusion", "lit", "post", "hud", "overlay", "sandbox"),
)


def test_the_systems_run_in_the_documented_order(app):
    app.step()
    assert tuple(app.stats.system_ms) == SYSTEMS


@pytest.mark.parametrize("name", SYSTEMS)
@pytest.mark.parametrize(("side", "offset"), [("before", -1), ("after", 1)])
def test_a_processor_goes_next_to_any_system(app, name, side, offset):
    app.add_system(idle := Idle(), **{side: name})
    app.step(0.25)
    order = list(app.stats.system_ms)
    assert (order.index("Idle") - order.index(name), idle.dt) == (offset, 0.25)


def test_a_processor_added_through_esper_runs_after_the_scripts(app):
    esper.add_processor(Idle())
    app.step()
    assert list(app.stats.system_ms)[1:4] == ["scripts", "Idle", "physics"]


def test_an_unknown_system_is_refused(app):
    with pytest.raises(ValueError, match="did you mean 'shadows'"):
        app.add_system(Idle(), before="shadow")


def test_drawing_recovers_from_a_processor_that_raised_mid_frame(app, gl):
    class Faulty(esper.Processor):
        def process(self, dt):
            esper.remove_processor(Faulty)
            raise KeyError

    app.load("shadow-lab")
    app.add_system(Faulty(), after="visibility")
    with pytest.raises(KeyError):
        app.step()
    assert next_draws(app, gl, "depth.frag")
