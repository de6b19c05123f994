"""The art and the sounds in `assets/` are small, and are what the programs beside them make."""

import runpy

import numpy as np
import pytest
import soundfile
from PIL import Image

from engine import Animator, Transform
from engine.loaders.models import read_model
from engine.loaders.rest_pose import rest_shapes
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


def test_the_wanderer_is_what_its_generator_makes(tmp_path):
    runpy.run_path(ROOT / "assets/wanderer.py")["main"](tmp_path)
    old, new = (read_model(folder / "wanderer.glb") for folder in (ROOT / "assets", tmp_path))
    assert old.clips.lengths == new.clips.lengths
    for (_, ours), (_, theirs) in zip(rest_shapes(old), rest_shapes(new), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-5)
    for track in old.clips.tracks:
        ours, theirs = (
            np.vstack([c.values for c in it.clips.tracks[track].curves()]) for it in (old, new)
        )
        assert ours == pytest.approx(theirs, abs=1e-5)


def test_the_wanderers_foot_stays_put_while_it_walks_over_it(game):
    game.spawn(ROOT / "assets/wanderer.glb", Animator("travel", root_motion=True))
    foot = game.get(game.find("foot.L"), Transform)
    places = [game.step(0.05) or list(foot.world_position) for _ in range(7)]
    assert np.ptp(places, axis=0).max() < 0.01


def test_the_art_and_sounds_are_under_five_megabytes():
    assert sum(file.stat().st_size for file in (ROOT / "assets").rglob("*.*")) < 5e6
