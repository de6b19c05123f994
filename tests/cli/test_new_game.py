"""`gloam new`, and the pytest plugin that its test uses."""

import re
import subprocess
import sys

PICTURE_TEST = """
def test_the_room(headless_app):
    headless_app.load("main.py")
    headless_app.tap(*{keys})
    headless_app.assert_picture("pictures/room.png")

def test_draws(mock_app):
    mock_app.load("main.py")
    mock_app.advance(0.1)
    assert sum(draw.program == "post.frag" for draw in mock_app.draws) == 1
"""


def run_pytest(folder, *flags):
    command = [sys.executable, "-m", "pytest", "-q", *flags, folder.name]
    return subprocess.run(command, cwd=folder.parent, capture_output=True, text=True, timeout=200)


def test_a_new_game_is_short_and_its_test_passes(gloam, tmp_path):
    assert re.search(r"""gloam run ['"]my game.main\.py['"]""", gloam("new", "my game").stdout)
    files = list((tmp_path / "my game").iterdir())
    assert sum(len(file.read_text().splitlines()) for file in files) < 50
    assert "1 passed" in run_pytest(tmp_path / "my game").stdout


def test_a_game_is_never_overwritten(gloam, tmp_path):
    (tmp_path / "main.py").write_text("mine")
    result = gloam("new", ".")
    assert (result.returncode, "there already" in result.stderr) == (1, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_reference_picture_is_made_on_request_and_then_guards_the_frame(real_gl, gloam, tmp_path):
    gloam("new", "game")
    test, pictures = tmp_path / "game" / "test_main.py", tmp_path / "game" / "pictures"
    test.write_text(PICTURE_TEST.format(keys="'x'"))
    assert "`pytest --update-pictures` makes it" in run_pytest(test.parent).stdout
    assert "2 passed" in run_pytest(test.parent, "--update-pictures").stdout
    assert "2 passed" in run_pytest(test.parent).stdout
    test.write_text(PICTURE_TEST.format(keys="['f']"))
    assert "of the pixels differ" in run_pytest(test.parent).stdout
    assert (pictures / "room.actual.png").exists()
