import json
import shutil
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine.cli import commands
from engine.core import paths
from gltf_builder import Gltf, skinned_arm

pytestmark = pytest.mark.usefixtures("real_gl")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs X11's and Mesa's variables")

COUNTER = """
def update(app, dt):
    app.settings.background = app.settings.background[0] + 0.2, 0, 0
def setup(app):
    app.settings.background, app.settings.view = (0, 0, 0), "normals"
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command in this process, which is quicker. Gives its status and its standard error."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (commands.main(arguments), capsys.readouterr().err)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_render_runs_a_script_for_some_frames(run, tmp_path):
    (tmp_path / "game.py").write_text(COUNTER)
    assert run("render", "game.py", "-o", "out.png", "--size", "30x20", "--frames", "3") == (0, "")
    assert pixels("out.png").tolist() == [[[153, 0, 0]] * 30] * 20


def test_render_writes_every_frame_as_numbered_files_or_as_an_animation(run, tmp_path):
    (tmp_path / "game.py").write_text(
        "def update(app, dt):\n    app.settings.background = [app.time * 10] * 3"
    )
    for output in ("shot-###.png", "film.webp"):
        assert run("render", "game.py", "-o", output, "--size", "8x8", "--frames", "4") == (0, "")
    shots = [np.asarray(Image.open(tmp_path / f"shot-00{n}.png")).mean() for n in range(1, 5)]
    assert shots == pytest.approx(np.arange(1, 5) * 255 / 6, abs=2)
    with Image.open(tmp_path / "film.webp") as film:
        frames = [np.asarray(it.convert("RGB")).mean() for it in ImageSequence.Iterator(film)]
    assert frames == pytest.approx(shots, abs=3)


def test_flags_alone_are_the_walkthroughs(run, monkeypatch):
    played = []
    monkeypatch.setattr(commands, "_run", played.append)
    assert run("--size", "640x360") == (0, "")
    assert [(options.file, options.size) for options in played] == [("walkthrough", (640, 360))]


def test_flags_overrule_the_file(run, tmp_path):
    cube = {"Transform": {"position": [0, 1.7, 0]}, "MeshRef": {}}
    scene = {"version": 1, "settings": {"view": "depth"}, "entities": [cube]}
    (tmp_path / "cube.json").write_text(json.dumps(scene))
    run("render", "cube.json", "-o", "out.png", "--size", "64x64", "--view", "normals")
    assert pixels("out.png")[32, 32] == pytest.approx([127.5, 127.5, 255], abs=1)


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


@pytest.mark.parametrize("size", [1e-3, 1, 1e4])
def test_a_model_of_any_size_is_framed_and_lit(run, tmp_path, size):
    file = Gltf()
    red = file.material(pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 1]})
    file.node(mesh=file.quad(material=red), scale=[size] * 3, translation=[9 * size, 0, 0])
    file.save(tmp_path / "quad.glb")
    assert run("render", "quad.glb", "-o", "out.png", "--size", "80x60") == (0, "")
    is_red = (pixels("out.png")[..., 0] > 120) & (pixels("out.png")[..., 1] < 50)
    assert is_red.mean() > 0.3
    assert is_red[1:-1, 1:-1].sum() == is_red.sum()


def test_lights_in_candela_do_not_blind_the_viewer(run, tmp_path):
    file = Gltf(
        extensions={"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 54351}]}}
    )
    grey = file.material(
        pbrMetallicRoughness={"baseColorFactor": [0.3] * 3 + [1], "metallicFactor": 0}
    )
    file.node(mesh=file.quad(material=grey))
    file.node(translation=[0, 0, 5], extensions={"KHR_lights_punctual": {"light": 0}})
    file.save(tmp_path / "lit.glb")
    status, said = run("render", "lit.glb", "-o", "out.png", "--size", "40x40")
    assert (status, "lights are scaled" in said) == (0, True)
    assert 120 < pixels("out.png")[20, 20, 0] < 200


def test_info_reports_what_was_loaded(tmp_path, capsys):
    path = str(skinned_arm().save(tmp_path / "arm.glb"))
    assert commands.main(["info", path, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert [facts[name] for name in ("triangles", "lights", "skins", "animations")] == [4, 0, 1, 2]
    assert facts["bbox"] == {"min": [-0.25, 0, 0], "max": [0.25, 2, 0]}
    commands.main(["info", path])
    assert "0.5 x 2 x 0 m" in capsys.readouterr().out


def test_a_fault_in_a_script_shows_that_scripts_traceback(run, tmp_path):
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


@on_linux
def test_with_no_display_the_walkthrough_becomes_a_sheet_of_stills(gloam, tmp_path):
    result = gloam()
    assert (result.returncode, "no display" in result.stderr) == (0, True)
    halves = np.split(pixels(tmp_path / "walkthrough.png"), 2)
    stills = [still for half in halves for still in np.split(half, 2, axis=1)]
    assert min(still.std() for still in stills) > 10
    assert len({round(still.mean()) for still in stills}) == 4


@on_linux
def test_with_no_display_run_says_what_to_do(gloam):
    result = gloam("run", "shadow-lab")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "no display" in result.stderr
    assert "gloam render" in result.stderr


@on_linux
@pytest.mark.parametrize(
    "machine",
    [
        {"MESA_GL_VERSION_OVERRIDE": "3.1"},
        {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"},
    ],
)
def test_an_old_or_absent_driver_is_named_with_a_remedy(gloam, machine):
    result = gloam("render", "shadow-lab", "-o", "out.png", **machine)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert "OpenGL 3.3" in result.stderr
    assert "Update the graphics driver" in result.stderr


@on_linux
def test_doctor_reports_the_driver_and_what_is_missing(gloam):
    result = gloam("doctor")
    assert result.returncode == 0
    assert all(
        part in result.stdout for part in ("OpenGL 3.3", "MSAA", "MISSING: there is no display")
    )


def test_a_games_error_in_a_film_is_its_own_and_leaves_the_old_film(gloam, tmp_path, real_gl):
    (tmp_path / "game.py").write_text("def update(app, dt):\n    {0: 0}[app.time > 0.02]")
    (tmp_path / "film.webp").write_text("old")
    done = gloam("render", "game.py", "-o", "film.webp", "--frames", 3, "--size", "8x8")
    assert ("KeyError" in done.stderr, (tmp_path / "film.webp").read_text()) == (True, "old")


def test_a_scene_whose_parts_do_not_fit_is_named(gloam, tmp_path, real_gl):
    (tmp_path / "room.json").write_text('{"version": 1, "entities": [{"Flashlight": {}}]}')
    done = gloam("render", "room.json", "-o", "room.png", "--size", "8x8")
    assert (done.returncode, "room.json: entity 1 has a Flashlight" in done.stderr) == (1, True)
