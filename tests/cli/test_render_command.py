"""`gloam render`, and the flags that it shares with `gloam run`."""

import json

import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine.cli import commands
from frame_helpers import read_pixels

pytestmark = pytest.mark.usefixtures("real_gl")

COUNTER = """
def update(app, dt):
    app.settings.background = app.settings.background[0] + 0.2, 0, 0
def setup(app):
    app.settings.background, app.settings.view = (0, 0, 0), "normals"
"""


def test_render_runs_a_script_for_some_frames(run, tmp_path):
    (tmp_path / "game.py").write_text(COUNTER)
    assert run("render", "game.py", "-o", "out.png", "--size", "30x20", "--frames", "3") == (0, "")
    assert read_pixels("out.png").tolist() == [[[153, 0, 0]] * 30] * 20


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


def test_flags_with_no_command_apply_to_the_walkthrough(run, monkeypatch):
    played = []
    monkeypatch.setattr(commands, "_run", played.append)
    assert run("--size", "640x360") == (0, "")
    assert [(options.file, options.size) for options in played] == [("walkthrough", (640, 360))]


def test_flags_overrule_the_file(run, tmp_path):
    cube = {"Transform": {"position": [0, 1.7, 0]}, "MeshRef": {}}
    scene = {"version": 1, "settings": {"view": "depth"}, "entities": [cube]}
    (tmp_path / "cube.json").write_text(json.dumps(scene))
    run("render", "cube.json", "-o", "out.png", "--size", "64x64", "--view", "normals")
    assert read_pixels("out.png")[32, 32] == pytest.approx([127.5, 127.5, 255], abs=1)
