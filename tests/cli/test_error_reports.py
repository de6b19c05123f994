"""The command names the cause of an error, with a traceback only for a game's own code."""

import shutil

import pytest

from engine.core import paths
from gltf_builder import skinned_arm

pytestmark = pytest.mark.usefixtures("real_gl")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("render gone.json -o out.png", "there is no script, scene or model at"),
        ("render shadow_lab -o out.png", "did you mean 'shadow-lab'"),
        ("render bad.json -o out.png", "bad.json: line 1, column 13"),
        ("render notes.txt -o out.png", "is no script (.py), scene (.json) or model"),
        ("render cut.glb -o out.png", "cut.glb: it is cut short"),
        ("info cut.glb --json", "cut.glb: it is cut short"),
        ("info notes.txt", "is no model"),
        ("info gone.obj", "there is no model at"),
        ("render . -o out.png", "is a folder"),
        ("render textured.py -o out.png", "textured.py, line 2: there is no texture at"),
        ("render shadow-lab -o out.png --size 0x0", "such as 640x360"),
        ("render shadow-lab -o out.png --view shadows", "invalid choice"),
        ("render shadow-lab -o out.png --size 99999x9", "99,999 pixels along a side"),
        ("render shadow-lab -o gone/out.png --size 9x9", "cannot be written"),
        ("render shadow-lab -o out.doc --size 9x9", "try .png"),
        ("fly", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line_and_status_1(run, tmp_path, arguments, message):
    (tmp_path / "bad.json").write_text('{"version": }')
    (tmp_path / "notes.txt").touch()
    (tmp_path / "cut.glb").write_bytes(skinned_arm().save(tmp_path / "cut.glb").read_bytes()[:-9])
    (tmp_path / "textured.py").write_text("import engine\nengine.Material(color_map='gone.png')")
    status, error = run(*arguments.split())
    assert (status, error.count("\n")) == (1, 1)
    assert message in error


def test_an_error_in_a_script_shows_that_scripts_traceback(run, tmp_path):
    (tmp_path / "game.py").write_text("def update(app, dt):\n    1 / 0\n")
    status, error = run("render", "game.py", "-o", "out.png")
    assert (status, error.count("File ")) == (1, 1)
    assert 'game.py", line 2, in update' in error
    assert "ZeroDivisionError" in error


def test_a_shader_that_fails_is_named_with_its_line(run, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "SHADERS", shutil.copytree(paths.SHADERS, tmp_path / "shaders"))
    with (paths.SHADERS / "noise.glsl").open("r+") as file:
        line = len(file.readlines()) + 1
        file.write("not GLSL;\n")
    status, error = run("render", "shadow-lab", "-o", "out.png", "--size", "9x9")
    assert status == 1
    assert all(part in error for part in ("lit.frag", f"noise.glsl:{line}", "gloam doctor"))
    assert "Traceback" not in error


def test_a_games_error_in_a_film_is_its_own_and_leaves_the_old_film(run, tmp_path):
    (tmp_path / "game.py").write_text("def update(app, dt):\n    {0: 0}[app.time > 0.02]")
    (tmp_path / "film.webp").write_text("old")
    _, error = run("render", "game.py", "-o", "film.webp", "--frames", "3", "--size", "8x8")
    assert ("KeyError" in error, (tmp_path / "film.webp").read_text()) == (True, "old")


def test_a_scene_whose_parts_do_not_fit_is_named(run, tmp_path):
    (tmp_path / "room.json").write_text('{"version": 1, "entities": [{"Flashlight": {}}]}')
    status, error = run("render", "room.json", "-o", "room.png", "--size", "8x8")
    assert (status, "room.json: entity 1 has a Flashlight" in error) == (1, True)
