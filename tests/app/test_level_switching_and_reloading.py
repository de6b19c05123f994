"""Switching level, and reloading the files that are saved while a game runs."""

import gc
import re
import shutil
import sys
import time

import esper
import pytest
from PIL import Image

from engine import Animator, App, GloamError, LightComponent, Material, MeshRef, RigidBody
from engine.components import Name
from engine.core import paths
from engine.testing import PuppetApp
from frame_helpers import draws_of
from scene_helpers import component_of
from walker import CLIPS, walker

GAME = """
import esper, story
from engine import *

class Counter(esper.Processor):
    def process(self, dt): pass

def setup(app):
    app.settings.ambient = story.AMBIENT
    app.spawn(Camera(), FirstPerson(), Character(), position=(0, 1.7, 0))
    app.spawn(LightComponent("spot"), Flashlight(), name="torch")
    app.spawn("plane", Collider(), scale=50)
    app.spawn("cube", Material(color_map="wood.png"), position=(0, 1, -9), name="crate")
    app.spawn("sphere", RigidBody(), position=(5, 900, 0), name="ball")
    app.spawn("prop.obj", name="prop")
    app.spawn(HudText("one"))
    app.load("room.json")
    app.add_system(Counter())
    app.input.on_press("e", lambda: app.memory.setdefault("uses", []).append(1))

def update(app, dt):
    app.memory["version"] = 1
"""
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
ROOM = '{"version": 1, "entities": [{"Name": {"text": "%s"}}]}'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    (tmp_path / "story.py").write_text("AMBIENT = (0.1, 0.1, 0.1)")
    (tmp_path / "prop.obj").write_text(TRIANGLE)
    (tmp_path / "room.json").write_text(ROOM % "hall")
    Image.new("RGB", (2, 2)).save(tmp_path / "wood.png")
    return tmp_path


@pytest.fixture
def live(gl, folder):
    with PuppetApp((64, 64), gl=gl, reload=True) as app:
        app.load(folder / "game.py")
        app.step()
        yield app
    assert gl.live_objects == {}


@pytest.fixture
def windowed(live):
    """Treats errors as an App with a window does."""
    live._level_switcher._is_forgiving = True
    return live


def until(app, condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
        app.step()


def save_version(app, folder, version):
    (folder / "game.py").write_text(GAME.replace('"] = 1', f'"] = {version}'))
    until(app, lambda: app.memory["version"] == version)


def names():
    return {name.text for _, name in esper.get_component(Name)}


def test_switching_level_ends_all_of_the_old_one_but_the_memory(game, folder):
    (folder / "next.py").write_text("def setup(app): app.spawn(name='exit')")
    game.load(folder / "game.py")
    game.tap("e")
    worlds, game.settings.quality, game.paused = len(esper.list_worlds()), "low", True
    game.switch_level(folder / "next.py")
    game.memory["version"] = None
    game.tap("e")
    assert (names(), game.memory) == ({"exit"}, {"uses": [1], "version": None})
    assert (game.settings.ambient, game.settings.quality) == ((0.2, 0.2, 0.22), "low")
    assert (len(esper.list_worlds()), game.paused) == (worlds, False)
    assert "Counter" not in game.stats.system_ms
    assert "story" not in sys.modules


def test_a_level_that_fails_to_load_raises_and_leaves_the_old_one(game, folder):
    (folder / "next.py").write_text("def setup(app): app.settings.exposure = 3; 1 / 0")
    game.load(folder / "game.py")
    game.step()
    with pytest.raises(GloamError, match=r"did you mean 'next\.py'"):
        game.switch_level(folder / "nxt.py")
    game.switch_level(folder / "next.py")
    with pytest.raises(ZeroDivisionError):
        game.step()
    game.tap("e")
    assert ("crate" in names(), game.memory["uses"], game.settings.exposure) == (True, [1], 1)


def test_saving_a_script_keeps_the_player_and_duplicates_and_leaks_nothing(live, gl, folder):
    live.input.move_mouse(200, 50)
    live.hold("w", seconds=0.5)
    live.tap("f")
    camera, counts = component_of(live.camera), []
    pose = camera.position, camera.forward
    for version in range(2, 6):
        save_version(live, folder, version)
        gc.collect()
        live.step()
        objects = sum(isinstance(it, RigidBody | MeshRef) for it in gc.get_objects())
        counts.append((live.stats.entities, gl.live_objects, len(esper.list_worlds()), objects))
    assert all(count == counts[0] for count in counts)
    assert component_of(live.camera).position == pytest.approx(pose[0], abs=1e-3)
    assert component_of(live.camera).forward == pytest.approx(pose[1])
    assert not component_of(live.find("torch"), LightComponent).enabled
    live.tap("e")
    assert live.memory["uses"] == [1]


def test_saving_an_imported_module_a_scene_or_a_model_shows(live, folder):
    for level in (0.3, 0.4):  # within one second, and of one length
        (folder / "story.py").write_text(f"AMBIENT = ({level}, 0.1, 0.1)")
        until(live, lambda level=level: live.settings.ambient[0] == level)
    (folder / "room.json").write_text(ROOM % "attic")
    until(live, lambda: "attic" in names())
    assert "hall" not in names()
    (folder / "prop.obj").write_text("o wing\n" + TRIANGLE)
    until(live, lambda: "wing" in names())


def test_a_new_export_of_a_library_shows_and_a_third_person_stays_put(live, folder):
    walker({}).save(folder / "body.glb")
    walker({"go": CLIPS["walk"]}).save(folder / "clips.glb")
    (folder / "game.py").write_text("""
from engine import *
def setup(app):
    hero = app.spawn("body.glb", Animator("go", library=["clips.glb"]), Character(), name="hero")
    app.spawn(Camera(), ThirdPerson(hero))
""")
    until(live, lambda: "hero" in names())
    component_of(live.find("hero")).position.x = 7
    walker({"go": CLIPS["run"]}).save(folder / "clips.glb")
    until(live, lambda: component_of(live.find("hero"), Animator).library_clips["go"] == 0.5)
    assert component_of(live.find("hero")).position.x == 7


def test_a_texture_is_swapped_in_the_running_world(live, gl, folder):
    material = component_of(live.find("crate"), Material)
    Image.new("RGB", (8, 4)).save(folder / "draft.png")
    (folder / "draft.png").replace(folder / "wood.png")  # as editors do

    def sizes():
        maps = (draw.textures.get("color_map") for draw in draws_of(gl, "lit.frag"))
        return [texture.size for texture in maps if texture]

    until(live, lambda: sizes() == [(8, 4)])
    assert component_of(live.find("crate"), Material) is material


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("game.py", "def setup(app):\n  (", "game.py, line 2: SyntaxError"),
        ("game.py", "def setup(app):\n  app.spawn('cube')\n  1 / 0", "line 3: ZeroDivisionError"),
        ("game.py", "\ndef update(app, dt): app.nothing", "game.py, line 2: AttributeError"),
        ("story.py", "\n\nAMBIENT = oops", "story.py, line 3: NameError"),
        ("room.json", '{"version": 1,\n"entities": [,]}', "room.json: .*line 2"),
        ("wood.png", "half saved", "wood.png cannot be read as an image"),
        ("prop.obj", "v 0 0 0\nf 1 2 3", "prop.obj: line 2"),
    ],
)
def test_a_broken_save_is_shown_while_the_last_good_version_runs_on(
    windowed, folder, capsys, file, text, message
):
    app, good = windowed, (folder / file).read_bytes()
    entities, ball = app.stats.entities, component_of(app.find("ball"))
    (folder / file).write_text(text)
    until(app, lambda: app.overlay.fault)
    height = ball.position.y
    app.tap("e")
    assert re.search(message, app.overlay.fault)
    assert (app.stats.entities, app.memory["uses"]) == (entities, [1])
    assert ball.position.y < height
    assert file in capsys.readouterr().err
    (folder / file).write_bytes(good)
    until(app, lambda: not app.overlay.fault)
    assert app.stats.entities == entities


def test_making_a_missing_file_clears_the_error(windowed, folder):
    (folder / "game.py").write_text("import extra" + GAME)
    until(windowed, lambda: "No module named 'extra'" in windowed.overlay.fault)
    (folder / "extra.py").write_text("")
    until(windowed, lambda: not windowed.overlay.fault)
    assert "extra" in sys.modules


def test_with_no_window_a_broken_save_raises(live, folder):
    (folder / "game.py").write_text("def setup(app): 1 / 0")
    with pytest.raises(ZeroDivisionError):
        until(live, lambda: False)


def test_an_error_in_play_is_shown_once_and_the_game_goes_on(windowed, capsys):
    windowed.on("update", lambda dt: 1 / 0)
    windowed.hold("w", seconds=0.5)
    assert component_of(windowed.camera).position.z < -1
    assert capsys.readouterr().err.count("ZeroDivisionError") == 1


def test_a_saved_shader_is_used_and_a_broken_one_is_not(real_gl, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "SHADERS", shutil.copytree(paths.SHADERS, tmp_path / "shaders"))
    shader = paths.SHADERS / "post.frag"
    good = shader.read_text()
    with App((32, 32), headless=True, reload=True) as app:
        app._level_switcher._is_forgiving = True
        app.step()
        shader.write_text(good.replace("1.0);\n}", "1.0);\n    pixel.g = 1.0;\n}"))
        until(app, lambda: app.screenshot().getpixel((31, 31))[1] == 255)
        shader.write_text(good.replace("int index = 0;", "int index = oops;"))
        until(app, lambda: app.overlay.fault)
        line = good.partition("int index = 0;")[0].count("\n") + 1
        assert f"post.frag:{line}:" in app.overlay.fault
        app.overlay.fault, app.settings.msaa = "", 0  # this compiles another variant
        app.step()
        assert app.screenshot().getpixel((31, 31))[1] == 255


def test_a_partial_handlers_path_starts_at_the_level(game, tmp_path):
    (tmp_path / "two.json").write_text(ROOM % "second")
    (tmp_path / "one.py").write_text(
        "import functools\ndef setup(app):\n"
        "    app.input.on_press('n', functools.partial(app.switch_level, 'two.json'))"
    )
    game.load(tmp_path / "one.py")
    game.tap("n", "w")
    assert game.has(game.find("second"), Name)


def test_a_class_of_an_ended_level_is_no_longer_registered(game, tmp_path):
    (tmp_path / "vitals.py").write_text(
        "import dataclasses\n@dataclasses.dataclass\nclass Health: pass"
    )
    (tmp_path / "one.py").write_text("import vitals\ndef setup(app): app.register(vitals.Health)")
    (tmp_path / "two.json").write_text('{"version": 1, "entities": [{"Health": {}}]}')
    game.load(tmp_path / "one.py")
    game.switch_level(tmp_path / "two.json")
    with pytest.raises(GloamError, match=r"needs app\.register"):
        game.step()
