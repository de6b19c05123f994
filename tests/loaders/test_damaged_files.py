"""A damaged file is refused with one error, and leaves the world as it was."""

import json

import pytest

import fuzzing


def test_a_damaged_file_is_refused_or_drawn_and_never_crashes(tmp_path):
    originals = fuzzing.write_originals(tmp_path)
    accepted = [fuzzing.try_damaged_file(tmp_path, originals, seed) for seed in range(150)]
    assert 15 < sum(accepted) < 135


def test_so_is_a_damaged_fbx_ply_or_stl_file(tmp_path):
    originals = fuzzing.write_other_formats(tmp_path)
    accepted = [fuzzing.try_damaged_file(tmp_path, originals, seed) for seed in range(70)]
    assert 7 < sum(accepted) < 63


def test_so_is_a_damaged_sky_or_a_model_with_extensions(tmp_path):
    originals = fuzzing.write_extensions_and_skies(tmp_path)
    accepted = [fuzzing.try_damaged_file(tmp_path, originals, seed) for seed in range(40)]
    assert 4 < sum(accepted) < 36


@pytest.mark.parametrize("misfit", ["Character", "Flashlight", "Animator"])
def test_a_level_whose_components_do_not_fit_leaves_the_old_one_running(tmp_path, misfit):
    scene = tmp_path / "level.json"
    scene.write_text(json.dumps({"version": 1, "entities": [{misfit: {}}]}))
    fuzzing.assert_that_the_old_level_survives(scene)
