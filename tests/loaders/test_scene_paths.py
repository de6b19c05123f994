"""How a scene names other files, and which it may read."""

import json
import shutil
import sys

import esper
import pytest
from PIL import Image

from engine import App, GloamError, Material, MeshRef
from engine.testing import MockGL
from host import ROOT, make_link

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
GAME = """
from engine import Material

def setup(app):
    if app.memory["save"].exists():
        app.load(app.memory["save"])
    else:
        app.spawn("art/rock.obj", Material(color_map="art/crate.png"))
        app.save(app.memory["save"])
"""
# As version 1 saved it.
OLD_SAVE = """{
  "version": 1,
  "settings": {},
  "entities": [
    {"MeshRef": {"mesh": "FOLDER/art/rock.obj"}, "Material": {"color_map": "FOLDER/art/crate.png"}}
  ]
}
"""


def make_game(folder):
    (folder / "art").mkdir(parents=True)
    Image.new("RGB", (2, 2), "red").save(folder / "art/crate.png")
    (folder / "art/rock.obj").write_text(TRIANGLE)
    (folder / "main.py").write_text(GAME)
    return folder


def play(folder, save):
    """Run the game, and return the texture that it ends up with."""
    with App(gl=MockGL()) as app:
        app.memory["save"] = save
        app.load(folder / "main.py")
        return esper.get_component(Material)[0][1].color_map


def scene(file, **entity):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"version": 1, "entities": [entity]}))
    return file


@pytest.mark.parametrize("is_shipped", [False, True])
def test_a_save_elsewhere_finds_the_games_files_once_the_game_has_moved(
    tmp_path, monkeypatch, is_shipped
):
    for name in "_MEI1111", "_MEI2222":
        folder = make_game(tmp_path / name)
        if is_shipped:
            monkeypatch.setattr(sys, "_MEIPASS", str(folder), raising=False)
        assert play(folder, tmp_path / "save.json") == folder / "art/crate.png"
        shutil.rmtree(folder)
    assert '"res://art/rock.obj"' in (tmp_path / "save.json").read_text()


def test_a_shipped_games_version_1_save_opens(tmp_path):
    (save := tmp_path / "save.json").write_text(OLD_SAVE.replace("FOLDER", "../tmp/_MEI81a2Zq"))
    assert play(folder := make_game(tmp_path / "game"), save) == folder / "art/crate.png"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_version_1_save_that_names_files_elsewhere_opens_and_saves(app, tmp_path, newline):
    (make_game(tmp_path / "downloads") / "main.py").unlink()
    (save := tmp_path / "levels/room.json").parent.mkdir()
    save.write_text(OLD_SAVE.replace("FOLDER", "../downloads"), newline=newline)
    for _ in range(2):
        esper.clear_database()
        app.load(save)
        assert esper.get_component(Material)[0][1].color_map == tmp_path / "downloads/art/crate.png"
        app.save(save)


def test_a_level_in_a_games_folder_opens_with_no_script_running(app, tmp_path):
    level = scene(make_game(tmp_path) / "levels/one.json", MeshRef={"mesh": "../art/rock.obj"})
    app.load(level)
    assert esper.get_component(MeshRef)[0][1].mesh == tmp_path / "art/rock.obj"


@pytest.mark.parametrize(
    "entity",
    [
        {"MeshRef": {"mesh": "../private/art/rock.obj"}},
        {"Material": {"color_map": "..\\private\\art\\crate.png"}},
        {"Material": {"color_map": {"image": "PRIVATE/art/crate.png"}}},
        {"Sound": {"file": "res://../private/beep.wav"}},
        {"Sound": {"file": "PRIVATE/beep.wav"}},
    ],
)
def test_a_scene_reads_nothing_outside_its_folder(app, tmp_path, entity):
    private = make_game(tmp_path / "private")
    shutil.copy(ROOT / "tests/scenes/beep.wav", private)
    entity = json.loads(json.dumps(entity).replace("PRIVATE", private.as_posix()))
    with pytest.raises(GloamError, match=r"outside|there is no .*download"):
        app.load(scene(tmp_path / "download/level.json", **entity))


def test_a_file_elsewhere_is_read_only_if_the_scene_has_its_fingerprint(app, tmp_path):
    rock = make_game(tmp_path / "exports") / "art/rock.obj"
    (level := tmp_path / "levels/one.json").parent.mkdir()
    app.spawn(rock)
    app.save(level)
    rock.write_text(TRIANGLE + "# exported again\n")
    app.load(level)
    app.save(level)

    copy = shutil.copytree(tmp_path, tmp_path / "copy", ignore=shutil.ignore_patterns("copy"))
    app.load(copy / "levels/one.json")
    (copy / "exports/art/rock.obj").write_text(TRIANGLE + "# someone else's\n")
    with pytest.raises(GloamError, match="outside"):
        app.load(copy / "levels/one.json")


def test_a_linked_folder_keeps_its_name(app, tmp_path):
    (level := tmp_path / "game/room.json").parent.mkdir()
    make_link(level.with_name("art"), make_game(tmp_path / "shared") / "art")
    app.load(scene(level, Material={"color_map": "art/crate.png"}))
    app.spawn(level.with_name("art") / "rock.obj")
    app.save(level)
    assert "shared" not in level.read_text()
    assert '"art/rock.obj"' in level.read_text()


def test_a_read_only_file_is_not_replaced(app, tmp_path):
    (file := tmp_path / "level.json").write_text("the old scene")
    file.chmod(0o444)
    with pytest.raises(GloamError, match="read-only"):
        app.save(file)
    assert file.read_text() == "the old scene"


def test_a_scene_reads_anywhere_in_its_project(app, tmp_path):
    (make_game(tmp_path) / "main.py").rename(tmp_path / "pyproject.toml")
    (tmp_path / "src").mkdir()
    app.load(scene(tmp_path / "src/levels/one.json", MeshRef={"mesh": "../../art/rock.obj"}))
    assert esper.get_component(MeshRef)[0][1].mesh == tmp_path / "art/rock.obj"


def test_version_1s_layout_does_not_open_an_absolute_path(app, tmp_path):
    private = make_game(tmp_path / "private")
    (save := tmp_path / "download/room.json").parent.mkdir()
    save.write_text(OLD_SAVE.replace("FOLDER", private.as_posix()))
    with pytest.raises(GloamError, match=r"there is no .*download"):
        app.load(save)
