"""What the camera looks at, what the mouse points at, and where a point is on the screen."""

import pytest

from engine import (
    Camera,
    Collider,
)


def test_the_mouse_points_at_things_before_the_first_frame(game):
    game.spawn(Camera(), position=(0, 0, 5))
    crate = game.spawn("cube", Collider())
    game.input.point_mouse(160, 90)
    assert game.pointing_at().entity == crate


def test_looking_and_pointing_pass_through_what_is_ignored(game):
    game.spawn(Camera(), position=(0, 0, 5))
    far, near = (game.spawn("cube", Collider(), position=(0, 0, z)) for z in (0, 2))
    game.aim(far)
    for sense in (game.looking_at, game.pointing_at):
        assert [sense(ignore=ignored).entity for ignored in ([], [near])] == [near, far]


@pytest.mark.parametrize("height", [None, 8])
@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_a_free_mouse_is_aimed_at_a_point_in_the_picture(game, height, pixel_ratio):
    game.resize((320, 180), pixel_ratio)
    game.spawn(Camera(height=height), position=(1000, 6, 5), look_at=(1000, 0, 0))
    game.spawn("plane", Collider(), position=(1000, 0, 0), scale=30)
    game.aim((1002, 0, -1))
    assert game.pointing_at().point == pytest.approx((1002, 0, -1), abs=1e-3)
    for hidden in ((1030, 0, 0), (970, 0, 0), (1000, 12, 10)):
        with pytest.raises(ValueError, match="out of the picture"):
            game.aim(hidden)


def test_a_place_in_the_world_has_one_on_the_screen(game):
    game.spawn(Camera(fov=90), position=(0, 0, 2))
    assert game.screen_position(game.spawn(position=(1, -1, 0))) == pytest.approx((205, 45))
    assert game.screen_position((0, 4, 0)) == pytest.approx((160, 270))
    assert game.screen_position((0, 0, 3)) is None
