"""Listing the systems, running some of them, and replacing them."""

import esper
import numpy as np
import pytest

from engine import Flashlight, LightComponent, RenderPass, TextureSlot, Transform
from engine.core.errors import GraphicsError
from scene_helpers import spawn_camera, spawn_floor, spawn_mesh, spawn_sun


class Counter(esper.Processor):
    runs = 0

    def process(self, dt):
        self.runs += 1


class Other(Counter):
    pass


def shadowed_scene():
    spawn_camera((0, 4, 6), (0, 0, 0))
    spawn_sun((1, -2, 0))
    spawn_floor()
    return spawn_mesh((0, 1, 0))


def drawn_by(app, gl, **options):
    gl.forget()
    app.step(**options)
    return list(dict.fromkeys(draw.system for draw in gl.draws))


def test_the_systems_are_listed_as_they_run(app):
    app.add_system(Counter(), after="lit")
    app.add_system(Other(), before="Counter")
    app.step()
    assert app.systems == list(app.stats.system_ms)
    assert app.systems[app.systems.index("lit") :][:3] == ["lit", "Other", "Counter"]


def test_only_the_named_systems_run_and_in_their_own_order(app, gl):
    app.add_system(counter := Counter())
    app.add_system(other := Other())
    app.spawn(Transform(), position=(1, 2, 3))
    torch = app.spawn(LightComponent("spot"), Flashlight(offset=(0, 0, 0)))
    app.input.on_press("f", pytest.fail)
    app.input.press("f")
    assert drawn_by(app, gl, dt=0.5, only=["flashlight", "Counter"]) == []
    assert list(app.stats.system_ms) == ["Counter", "flashlight"]
    assert (counter.runs, other.runs, app.time, app.input.pressed("f")) == (1, 0, 0.5, True)
    assert app.get(torch, Transform).position == app.get(app.camera, Transform).position


@pytest.mark.parametrize(
    ("only", "error", "message"),
    [
        (["flashlite"], ValueError, "did you mean 'flashlight'"),
        ("lit", TypeError, "list of names"),
        ([Counter], TypeError, "name is a string"),
    ],
)
def test_a_wrong_name_is_refused_before_anything_runs(app, only, error, message):
    with pytest.raises(error, match=message):
        app.step(only=only)
    assert app.time == 0


def test_a_pass_runs_alone_and_a_skipped_one_catches_up(app, gl):
    shadowed_scene()
    assert drawn_by(app, gl, only=["lit"]) == ["lit"]
    assert drawn_by(app, gl, only=["shadows"]) == ["shadows"]
    spawn_mesh((2, 1, 0))
    assert drawn_by(app, gl, only=["transforms", "visibility"]) == []
    assert drawn_by(app, gl)[0] == "shadows"
    assert "shadows" not in drawn_by(app, gl)


def test_a_draw_names_its_entities(app, gl):
    spawn_camera((0, 0, 9), (0, 0, 0))
    cubes = [spawn_mesh((x, 0, 0)) for x in range(3)]
    spawn_mesh((0, 0, 50))
    app.step()
    app.destroy(cubes.pop(0))
    cubes.append(spawn_mesh((0, 2, 0)))
    gl.forget()
    app.step()
    assert [sorted(it.entities) for it in gl.draws if it.program == "lit.frag"] == [cubes]
    assert {it.entities for it in gl.draws if it.system == "post"} <= {()}


def test_a_replacement_takes_the_place_and_the_old_system_can_be_put_back(app):
    before = app.systems
    old = app.replace_system("flashlight", counter := Counter())
    assert app.systems == [name.replace("flashlight", "Counter") for name in before]
    app.step(only=["flashlight"])
    assert app.replace_system("Counter", other := Other()) is counter
    app.step(only=["flashlight"])
    assert (counter.runs, other.runs) == (1, 1)
    assert app.replace_system("flashlight", None) is other
    with pytest.raises(ValueError, match="has been removed"):
        app.step(only=["flashlight"])
    assert app.replace_system("flashlight", old) is None
    assert app.systems == before


def test_a_refused_replacement_changes_nothing(app):
    class Needy(RenderPass):
        reads = (TextureSlot.SCENE_COLOR,)

    before = app.systems
    for name, processor, error in [
        ("shadow", None, ValueError),
        ("lit", Counter, TypeError),
        ("physics", Needy(), ValueError),
        ("shadows", Needy(), GraphicsError),
    ]:
        with pytest.raises(error):
            app.replace_system(name, processor)
    assert app.systems == before


@pytest.mark.parametrize("pipeline", ["hdr", "classic"])
def test_a_game_runs_saves_and_loads_without_any_one_system_or_all_of_them(app, tmp_path, pipeline):
    app.settings.fog_density, app.settings.pipeline = 0.05 * (pipeline == "hdr"), pipeline
    shadowed_scene()
    app.step()
    names = app.systems
    for name in names:
        old = app.replace_system(name, None)
        app.step(0.5)
        assert list(app.stats.system_ms) == [it for it in names if it != name]
        app.replace_system(name, old)
        app.step(0, only=[name])
        assert list(app.stats.system_ms) == [name]
    assert app.time == pytest.approx(1 / 60 + len(names) / 2)
    for name in names:
        app.replace_system(name, None)
        app.step()
    app.save(tmp_path / "save.json")
    assert app.systems == []
    app.switch_level(tmp_path / "save.json")
    app.step()
    assert app.systems == names


def test_without_the_shadow_pass_nothing_is_shadowed(open_app):
    app = open_app((48, 27))
    shadowed_scene()
    app.step()
    shadowed = np.asarray(app.screenshot(), int)
    old = app.replace_system("shadows", None)
    app.step()
    gained = np.asarray(app.screenshot(), int) - shadowed
    assert (gained.min() > -3, gained.max() > 50) == (True, True)
    app.replace_system("shadows", old)
    app.step()
    assert np.array_equal(app.screenshot(), shadowed)
