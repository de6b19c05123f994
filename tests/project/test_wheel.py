"""The wheel holds all that the engine needs, and installs nothing but `engine`."""

import os
import subprocess
import sys
import zipfile

from PIL import Image, ImageStat

from engine.core import paths
from host import ROOT, skip_or_fail


def test_a_wheel_plays_from_a_folder_that_has_its_own_game_py(real_gl, gloam, tmp_path):
    try:
        from hatchling.builders.wheel import WheelBuilder
    except ImportError:
        skip_or_fail("hatchling must be installed")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    installed = tmp_path / "installed"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed)
    assert [path.name for path in installed.iterdir() if not path.suffix] == ["engine"]
    shaders = installed / "engine/_data/shaders"
    assert {it.name for it in shaders.iterdir()} == {it.name for it in paths.SHADERS.iterdir()}

    (tmp_path / "game.py").write_text("raise SystemExit('the wrong game')")
    where = [sys.executable, "-c", "from engine.core import paths; print(paths.SHADERS)"]
    environment = {"PYTHONPATH": str(installed)}
    assert str(installed) in subprocess.check_output(
        where, cwd=tmp_path, env=os.environ | environment, text=True
    )
    flags = "--size", "160x90", "--quality", "low", "--msaa", "0", "--view", "normals"
    result = gloam("render", "walkthrough", "-o", "out.png", *flags, **environment)
    assert (result.returncode, result.stderr) == (0, "")
    with Image.open(tmp_path / "out.png") as image:
        assert ImageStat.Stat(image.convert("L")).stddev[0] > 10
