"""`gloam new` starts a game that has a test."""

import re

from process_fixtures import run_pytest


def test_a_new_game_is_short_and_its_test_passes(gloam, tmp_path):
    assert re.search(r"""gloam run ['"]my game.main\.py['"]""", gloam("new", "my game").stdout)
    files = list((tmp_path / "my game").iterdir())
    assert sum(len(file.read_text().splitlines()) for file in files) < 50
    with (tmp_path / "my game/main.py").open("a") as script:  # it halves the mock's calls
        script.write("    app.settings.bounce = False\n")
    assert "1 passed" in run_pytest(tmp_path / "my game").stdout


def test_a_game_is_never_overwritten(run, tmp_path):
    (tmp_path / "main.py").write_text("mine")
    status, error = run("new", ".")
    assert (status, "there already" in error) == (1, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
