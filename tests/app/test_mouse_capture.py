"""A script captures and frees the mouse. tests/platform/test_window.py has the real window."""

import pytest

from engine import Camera, FirstPerson, Transform


def test_the_camera_decides_until_a_script_does(mock_app):
    app = mock_app
    app.spawn(Camera())
    assert app.input.mouse_captured is False
    app.input.mouse_captured = True
    assert app.input.mouse_captured is True
    app.input.mouse_captured = None
    assert app.input.mouse_captured is False
    app.spawn(Camera(), FirstPerson())
    assert app.input.mouse_captured is True
    with pytest.raises(ValueError, match="True, False or None"):
        app.input.mouse_captured = "yes"


def test_a_pause_frees_it_for_as_long_as_it_lasts(mock_app):
    mock_app.input.mouse_captured = mock_app.paused = True
    assert not mock_app.input.mouse_captured
    mock_app.paused = False
    assert mock_app.input.mouse_captured


def test_a_freed_mouse_turns_and_zooms_no_camera(mock_app):
    app = mock_app
    app.spawn(camera := Camera(), FirstPerson(), eye := Transform())
    app.input.mouse_captured = False
    app.input.move_mouse(100, 0)
    app.input.scroll(1)
    app.step()
    assert (eye.forward, camera.fov) == ((0, 0, -1), 60)


def test_the_next_level_starts_with_the_cameras_choice(mock_app, tmp_path):
    (tmp_path / "next.py").write_text("def setup(app): pass")
    mock_app.input.mouse_captured = False
    mock_app.switch_level(tmp_path / "next.py")
    mock_app.step()
    assert mock_app.input.mouse_captured
