"""What is added, dragged or dropped rests on a surface, and what is added works in play."""

import math

import numpy as np
import pytest
from pyglm import glm

from engine import Camera, Character, Joint, NavAgent, Particles, Transform, turned
from sandbox_driver import gizmo_positions


def look(ui, position, target):
    """Face a point, and step aside so that it is in the middle between the panels."""
    transform = ui.app.get(ui.app.camera, Transform)
    transform.position = position
    transform.look_at(target)
    view = ui.editor.viewport.view
    aside = view.middle_offset * view.camera.tan_y * math.dist(position, target)
    transform.position -= transform.rotation * glm.vec3(*aside, 0)
    ui.editor.viewport.camera.return_to_game_camera()
    ui.settle()


def added(ui, label):
    for target in ("Add", label):
        ui.move(target)
        ui.app.tap("mouse_left")
        ui.settle(2)
    return ui.app.get(ui.selected, Transform)


@pytest.mark.parametrize(
    ("label", "target", "expected"),
    [
        ("Cube", (-4, 0, 1), (-4, 0.5, 1)),  # the ground plane
        ("Sphere", (0.2, 1, 0.3), (0.2, 1.5, 0.3)),  # the top of the block
        ("Cube", (0.2, 0.7, 1), (0.2, 0.7, 1.5)),  # its side
        ("Point light", (0.2, 0.7, 1), (0.2, 0.7, 1.4)),
        ("Crate", (0.2, 0.7, 1), (0.2, 0.35, 1.35)),  # against its side, on the ground
        ("Player", (0.2, 1, 0.3), (0.2, 2.7, 0.3)),
        ("Floor", (-4.2, 0, 1), (-4, -0.1, 1)),
        ("Cube", (0, 3, -1.2), (0, 0.5, -1.19)),  # the horizon
    ],
)
def test_what_is_added_rests_on_what_is_looked_at(ui, game, label, target, expected):
    if target[1] < 3:
        game.spawn("cube", position=(0, 0.5, 0), scale=(2, 1, 2))
    game.spawn("plane", position=(0, 2.5, 0), scale=50, rotation=turned(180, (1, 0, 0)))
    look(ui, (0, 3, 6), target)  # through that ceiling, whose back is not drawn
    assert added(ui, label).position == pytest.approx(expected, abs=1e-6)


def test_a_ball_rests_on_a_slope_10_km_out_and_snapping_keeps_it_there(ui, game):
    normal, middle = np.array([-0.5, 0.75**0.5, 0]), np.array([10_000, 0, 0])
    game.spawn("plane", position=middle, scale=20, rotation=turned(30, (0, 0, 1)))
    look(ui, middle + np.array([0, 5, 6]), middle + np.array([0.1, 0, 0.1]))
    ui.click("Snap")
    x, _, z = position = added(ui, "Sphere").position
    assert (position - middle) @ normal == pytest.approx(0.5, abs=0.005)
    assert (x % 0.25, z % 0.25) == (0, 0)


def test_the_middle_handle_drags_along_surfaces(ui, game):
    game.spawn("cube", position=(-1, 0.5, -1), scale=(2, 1, 2))
    box = game.get(ui.select(game.spawn("cube", position=(1.5, 0.1, 2), scale=0.2)), Transform)
    ui.drag(gizmo_positions(game)["all"], (-1, 1.1, -1))
    assert box.position == pytest.approx((-1, 1.1, -1), abs=0.2)
    assert box.position.y == pytest.approx(1.1)
    ui.drag(gizmo_positions(game)["all"], (1, 0.1, 3))
    assert box.position.y == pytest.approx(0.1)
    ui.press("lctrl", "z")
    assert box.position.y == pytest.approx(1.1)


def test_dropping_piles_things_up_on_what_is_under_them(ui, game):
    game.spawn("cube", position=(0, 0.5, 0), scale=(2, 1, 2))
    hidden = game.spawn("cube", position=(0, 1.5, 0))
    places = (0, 9, 0), (0, 5, 0), (1.2, 4, 0), (5, 4, 0), (8, 0.2, 0)
    cubes = [game.spawn("cube", position=it) for it in places]
    ui.editor.state.hidden.set([hidden])
    ui.editor.state.selection.set(cubes)
    ui.press("end")
    heights = [game.get(it, Transform).position.y for it in cubes]
    assert heights == pytest.approx([2.5, 1.5, 1.5, 0.5, 0.5])
    ui.press("lctrl", "z")
    assert tuple(game.get(it, Transform).position for it in cubes) == places


def test_a_third_person_player_stands_on_a_model_that_was_dropped_in(ui, game, tmp_path):
    (tmp_path / "slab.obj").write_text("v -5 0 -5\nv -5 1 5\nv 5 1 5\nv 5 0 -5\nf 1 2 3 4")
    look(ui, (0, 5, 6), (0, 0, 0))
    ui.move((0, 0, 0))
    game._runtime.controls.dropped_files.append(tmp_path / "slab.obj")
    ui.settle()
    added(ui, "Third-person player")
    player = game.get(game.find("player"), Transform)
    start = tuple(player.position)
    ui.press("f2")
    game.advance(0.3)
    assert player.position == pytest.approx(start, abs=0.06)
    game.hold("w", seconds=0.3)
    assert player.position.z < start[2] - 0.4


def test_a_door_stays_shut_until_the_player_walks_through_it(ui, game):
    look(ui, (0, 5, 6), (0, 0, 0))
    added(ui, "Floor")
    added(ui, "Doorway")
    look(ui, (0.1, 5, 6), (0.1, 0, 1))
    player, hinge = added(ui, "Player"), game.get(game.find("door"), Joint)
    ui.press("f2")
    game.advance(0.3)
    assert hinge.angle == pytest.approx(0, abs=0.5)
    game.hold("w", seconds=1)
    assert (player.position.z < -1, abs(hinge.angle) > 45) == (True, True)


def test_a_door_that_was_dragged_is_hinged_there_in_each_play(edit, game):
    ui = edit({"Transform": {"scale": 30}, "MeshRef": {"mesh": "plane"}, "Collider": {}})
    door = added(ui, "Door")
    for _ in range(2):
        x, y = gizmo_positions(game)["z"]
        ui.drag((x, y), (x - 40, y + 20))
        place = tuple(door.position)
        ui.press("space")
        game.advance(0.3)
        assert ui.editor.play.is_playing
        assert door.position == pytest.approx(place, abs=0.01)
        ui.press("f8")


@pytest.mark.parametrize("order", [1, -1], ids=["enemy first", "player first"])
def test_an_enemy_finds_its_way_round_a_wall_to_the_player(ui, game, order):
    look(ui, (0, 9, 3), (0, 0, 0))
    added(ui, "Floor")
    added(ui, "Wall")
    for label, z in [("Enemy", -1), ("Player", 1)][::order]:
        place = added(ui, label)
        place.position = 1, 1.7 if label == "Player" else 0.9, z
    ui.press("f2")
    game.advance(3, 1 / 20)
    enemy = game.find("enemy")
    assert (game.get(enemy, NavAgent).arrived, game.get(enemy, Transform).position.z > 0) == (
        True,
        True,
    )


def test_a_room_from_the_add_menu_is_played_at_once(ui, game):
    look(ui, (0, 5, 6), (0, 0, 0))
    added(ui, "Floor")
    wall = added(ui, "Wall")
    wall.position, wall.scale = (6, 1.5, -4), (20, 3, 0.2)  # only its new width is in the way
    trigger, touched = (added(ui, "Trigger"), ui.selected)[1], []
    game.get(trigger, Transform).position.z = -2.5
    game.on("touch", lambda _, other: touched.append(other), trigger)
    for label in ("Sun", "Flashlight", "Particles", "Text", "Camera"):
        added(ui, label)
    assert not game.get(ui.selected, Camera).active
    view = game._runtime.frame_state.frame.main.camera.forward
    player = added(ui, "Player")
    assert game._runtime.frame_state.frame.main.camera.forward == pytest.approx(view)
    ui.press("f2")
    game.hold("w", seconds=1.6)
    assert player.position == pytest.approx((0, 1.7, -3.6), abs=0.05)
    assert (game.get(game.camera, Character).grounded, game.camera in touched) == (True, True)
    assert game.get(game.find("particles"), Particles).positions[:, 1].max() > 1
