"""Orbiting, panning and zooming the editor's camera, its views along axes, and the preview."""

import numpy as np
import pytest

from engine import Camera, Transform
from sandbox_driver import gizmo_positions, on_screen

SUBJECT = (1, 0.5, -1)


@pytest.fixture
def cube(ui, game):
    return ui.select(game.spawn("cube", position=SUBJECT))


def camera_of(game):
    return game._runtime.frame_state.frame.main.camera


def distance(game):
    origin = game._runtime.frame_state.frame.origin
    return np.linalg.norm(origin + camera_of(game).position - SUBJECT)


@pytest.mark.parametrize(("keys", "button"), [((), "mouse_middle"), (("lalt",), "mouse_left")])
def test_a_drag_orbits_pans_and_zooms_about_the_selection(ui, game, cube, keys, button):
    place, far, facing = on_screen(game, SUBJECT), distance(game), camera_of(game).forward
    with ui.holding(*keys):
        ui.drag((400, 300), (600, 340), button)
        assert on_screen(game, SUBJECT) == pytest.approx(place, abs=0.01)
        assert distance(game) == pytest.approx(far)
        assert camera_of(game).forward @ facing < 0.5
        with ui.holding("lctrl"):
            ui.drag((400, 400), (400, 320), button)
        assert on_screen(game, SUBJECT) == pytest.approx(place, abs=0.01)
        assert distance(game) == pytest.approx(far * 0.85**2)
        with ui.holding("lshift"):
            ui.drag((400, 300), (430, 350), button)
    assert on_screen(game, SUBJECT) == pytest.approx(np.add(place, (30, 50)), abs=0.01)
    assert (ui.selection, game.get(game.camera, Transform).position) == ([cube], (3, 3, 8))


def test_two_fingers_zoom_and_with_shift_pan_and_with_alt_orbit(ui, game, cube):
    def swipe(across, up):
        game._runtime.controls.scroll_sideways(across)
        game.input.scroll(up)
        ui.settle()

    ui.move((400, 300))
    place, far, facing = on_screen(game, SUBJECT), distance(game), camera_of(game).forward
    swipe(0, 1)
    with ui.holding("lalt"):
        swipe(3, 0)
    assert distance(game) == pytest.approx(0.85 * far)
    assert camera_of(game).forward @ facing < 0.9
    with ui.holding("lshift"):
        swipe(1, -0.5)
    assert on_screen(game, SUBJECT) == pytest.approx(np.add(place, (40, -20)), abs=0.01)


@pytest.mark.parametrize(
    ("key", "forward", "right"),
    [("7", (0, -1, 0), "x"), ("num_3", (-1, 0, 0), "z")],
)
def test_an_axis_view_is_orthographic_and_its_gizmos_work(ui, game, cube, key, forward, right):
    game.spawn("cube", position=np.add(SUBJECT, np.multiply(forward, -900)))  # behind the eye
    ui.press(key)
    camera = camera_of(game)
    assert (camera.is_orthographic, tuple(camera.forward)) == (True, forward)
    assert (game.stats.meshes_visible, len(gizmo_positions(game))) == (2, 4)
    x, y = gizmo_positions(game)[right]
    ui.drag((x, y), (x + 70, y + 30))
    moved = np.subtract(game.get(cube, Transform).position, SUBJECT)
    assert moved == pytest.approx(camera.basis[:, 0] * camera.half_y / 10)
    ui.press(key)
    assert tuple(-camera_of(game).forward) == forward
    ui.drag((400, 300), (420, 320), "mouse_middle")
    assert not camera_of(game).is_orthographic


def test_the_axes_in_the_corner_orbit_when_dragged_and_look_along_one_when_clicked(ui, game, cube):
    middle, facing = np.array([1200 - 330 - 48, 21 + 48]), camera_of(game).forward
    ui.drag(middle, middle - np.array([200, 0]))
    assert camera_of(game).forward @ facing < 0.5
    assert not camera_of(game).is_orthographic
    ui.click(middle - 28 * camera_of(game).basis[1, :2] * (-1, 1))
    assert (tuple(camera_of(game).forward), ui.selected) == ((0, -1, 0), cube)


@pytest.mark.parametrize("keys", ["f", "7"])
def test_the_selection_is_shown_in_the_middle_between_the_panels(ui, game, cube, keys):
    ui.press(keys)
    assert on_screen(game, SUBJECT) == pytest.approx(((210 + 1200 - 330) / 2, 700))


def test_a_selected_camera_is_drawn_into_a_preview(ui, game):
    spare = ui.select(game.spawn(Camera(active=False), position=(0, 0, -20), name="spare"))
    preview, main = game._runtime.frame_state.frame.views
    assert (preview.entity, preview.target.size) == (spare, (240, 280))
    assert preview.camera.position - main.camera.position == pytest.approx((-3, -3, -28))
    assert "What spare sees" in ui.words
    ui.press("f2")
    assert len(game._runtime.frame_state.frame.views) == 1
