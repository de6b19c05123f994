"""The fixtures that a game's own tests get, run by a pytest of their own."""

from process_fixtures import run_pytest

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
