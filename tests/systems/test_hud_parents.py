"""A widget is placed in its parent, and `aim` and `screen_position` find it there."""

import pytest

from engine import (
    Camera,
    Character,
    Collider,
    Crosshair,
    FirstPerson,
    HudButton,
    HudImage,
    HudText,
    RigidBody,
    Sound,
    Transform,
)
from frame_helpers import next_draws
from host import ROOT


def areas(app, gl):
    return [draw.viewport for draw in next_draws(app, gl, "panel.frag")]


@pytest.mark.parametrize("ratio", [1, 2])
def test_children_keep_to_their_parents_rectangle_as_it_moves(app, gl, ratio):
    app.resize((320, 180), ratio)
    parent = app.spawn(panel := HudImage(None, "bottom-left", (10, 20), size=(100, 50)))
    child = app.spawn(HudImage(None, "top-right", (-5, 0), size=(20, 10)), parent=parent)
    app.spawn(HudImage(fill=True), parent=app.spawn(parent=child))
    for x in (10, 70):
        panel.offset = x, 20
        wanted = [(x, 20, 100, 50), (x + 75, 60, 20, 10), (x + 75, 60, 20, 10)]
        assert areas(app, gl) == [tuple(ratio * it for it in area) for area in wanted]


def test_a_child_is_over_its_parent_whatever_its_age_and_the_parents_layer(app, gl):
    child = app.spawn(HudImage(size=10))
    parent = app.spawn(HudImage(size=50, offset=(60, 0), layer=5))
    assert areas(app, gl) == [(155, 85, 10, 10), (195, 65, 50, 50)]
    app.get(child, Transform).parent = parent
    assert areas(app, gl) == [(195, 65, 50, 50), (215, 85, 10, 10)]


@pytest.mark.parametrize(
    "parent",
    [
        lambda: HudText("Title", offset=(60, 0), opacity=0),
        lambda: HudText("", offset=(60, 0)),
        lambda: HudImage(size=30, offset=(60, 0), opacity=0),
    ],
)
def test_a_parent_that_draws_nothing_still_places_its_child(app, gl, parent):
    app.spawn(HudImage(size=10), parent=app.spawn(parent()))
    assert areas(app, gl) == [(215, 85, 10, 10)]


def test_a_label_follows_a_mesh_and_is_hidden_behind_the_camera(app, gl):
    app.spawn(Camera(), position=(0, 0, 5))
    cube = app.spawn("cube")
    app.spawn(HudImage(size=10, offset=(0, 20)), parent=cube)
    app.spawn(HudImage(None, "bottom-left", size=8), parent=cube)
    for position in (0, 0, 0), (2, -1, 0):
        app.get(cube, Transform).position = position
        x, y = app.screen_position(cube)
        assert areas(app, gl) == [(round(x - 5), round(y + 15), 10, 10), (0, 0, 8, 8)]
    app.get(cube, Transform).position = 0, 0, 9
    assert areas(app, gl) == [(0, 0, 8, 8)]


def test_the_child_of_a_camera_or_of_an_empty_entity_stays_in_the_window(app, gl):
    camera = app.spawn(Camera(), Crosshair(opacity=0), position=(3, 0, 5))
    for parent in camera, app.spawn("cube", parent=camera, position=(1, 0, -3)), app.spawn():
        app.spawn(HudImage(size=10), parent=parent)
    app.spawn(HudImage(None, "top-right", size=10), parent=camera)
    assert areas(app, gl) == [(155, 85, 10, 10)] * 3 + [(310, 170, 10, 10)]


@pytest.mark.parametrize("steering", [[], [FirstPerson]])
def test_aim_puts_the_pointer_on_a_widget_and_does_not_turn_the_camera(game, steering):
    camera = game.spawn(Camera(), *(kind() for kind in steering), position=(3, 2, 5))
    panel = game.spawn(HudImage(None, "top-right", size=(100, 60)))
    button = game.spawn(HudText("Quit", "bottom"), parent=panel)
    assert game.screen_position(panel) == (270, 150)
    game.aim(button)
    assert game.hud_under_mouse() == button
    assert game.get(camera, Transform).forward == (0, 0, -1)


@pytest.mark.parametrize("fields", [{"offset": (900, 0)}, {"opacity": 0}])
def test_aim_refuses_a_widget_that_cannot_be_seen(game, fields):
    with pytest.raises(ValueError, match="out of the picture"):
        game.aim(game.spawn(HudImage(size=10, **fields)))


def test_a_widget_is_not_taken_for_the_worlds_origin(game):
    button = game.spawn(HudText("Quit"))
    with pytest.raises(ValueError, match="is on the HUD"):
        game.light_at(button)
    click = game.play(ROOT / "tests/scenes/beep.wav", at=button)
    assert (game.has(click, Sound), game.has(click, Transform)) == (True, False)


def test_walls_hide_a_label_that_asks_for_it(app, gl):
    app.spawn(Camera(), Character(), position=(0, 0, 5))
    app.settings.gravity = 0, 0, 0
    body = app.spawn("cube", Collider(), RigidBody())
    app.spawn(
        label := HudImage(size=10, above=0, through_walls=False), parent=app.spawn(parent=body)
    )
    assert len(areas(app, gl)) == 1
    wall = app.spawn("cube", Collider(), position=(0, 0, 2))
    assert areas(app, gl) == []
    label.through_walls = True
    assert len(areas(app, gl)) == 1
    label.through_walls, app.get(wall, Transform).position = False, (3, 0, 2)
    assert len(areas(app, gl)) == 1


def test_a_button_follows_a_point_above_its_parent(app):
    app.spawn(Camera(), position=(0, 0, 5))
    button = app.spawn(HudButton("Trade", above=1), parent=app.spawn(position=(1, 0, 0)))
    assert app.screen_position(button) == pytest.approx(app.screen_position((1, 1, 0)), abs=1)
