"""The art and the sounds in `assets/` are small, and are what the programs beside them make."""

import runpy

import numpy as np
import soundfile
from PIL import Image

from host import ROOT


def test_the_sounds_are_what_their_generator_makes(tmp_path):
    folder = ROOT / "assets/sounds"
    runpy.run_path(folder / "synthesise.py")["main"](tmp_path)
    kept = sorted(path.name for path in folder.glob("*.flac"))
    assert kept == sorted(path.name for path in tmp_path.iterdir())
    for name in kept:
        (old, _), (new, _) = soundfile.read(folder / name), soundfile.read(tmp_path / name)
        assert np.abs(old - new).max() < 1e-3, name


def test_the_textures_are_what_their_generator_paints(tmp_path):
    runpy.run_path(ROOT / "assets/paint.py")["main"](tmp_path)
    kept = sorted(path.name for path in (ROOT / "assets").glob("*.[jp][pn]g"))
    assert kept == sorted(path.name for path in tmp_path.iterdir())
    for name in kept:
        with Image.open(ROOT / "assets" / name) as old, Image.open(tmp_path / name) as new:
            assert np.abs(np.asarray(old, int) - new).mean() < 1, name  # JPEG encoders differ


def test_the_art_and_sounds_are_under_five_megabytes():
    assert sum(file.stat().st_size for file in (ROOT / "assets").rglob("*.*")) < 5e6
