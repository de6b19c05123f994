"""A surface made of tiles is as smooth as one slab, and real edges still stop things."""

import itertools

import numpy as np
import pytest

from engine import Character, Collider, RigidBody, turned
from scene_helpers import component_of, spawn_box

TILES = {
    "cubes": ("cube", "auto", -0.5, 1),
    "planes": ("plane", "auto", 0, 1),
    "meshes": ("cube", "mesh", -0.5, 1),
    "hulls": ("cube", "hull", -0.5, 1),
    "overlapping": ("cube", "auto", -0.5, (1.3, 1, 1.3)),
    "a millimetre apart": ("cube", "auto", -0.5, (0.999, 1, 0.999)),
}


def lay(game, tiles="cubes", **place):
    mesh, shape, y, scale = TILES[tiles]
    for x, z in itertools.product(range(7), range(2)):
        game.spawn(mesh, Collider(shape, friction=0), position=(x, y, z), scale=scale, **place)


def slide(game, mesh, size, velocity, seconds):
    """Returns how far it is from where a flat floor takes it, and the velocity that it gained."""
    start = np.array([0, size / 2, 0.1])
    entity = game.spawn(mesh, body := RigidBody(), Collider(friction=0), position=start, scale=size)
    game.step(0.1)
    body.velocity = velocity
    game.step(seconds)
    error = component_of(entity).position - start - np.multiply(velocity, seconds)
    return error, body.velocity - velocity


@pytest.mark.parametrize("tiles", TILES)
@pytest.mark.parametrize("mesh", ["cube", "sphere", "cylinder"])
@pytest.mark.parametrize(("size", "speed"), [(0.5, 3), (0.2, 15)])
def test_a_body_slides_straight_over_tiles(game, tiles, mesh, size, speed):
    lay(game, tiles)
    error, gained = slide(game, mesh, size, (speed, 0, speed / 6), 5 / speed)
    assert np.abs(error).max() < 0.03
    assert np.abs(gained).max() < 0.01 * speed


def test_tiles_that_were_moved_into_place_are_smooth(game):
    deck = game.spawn(position=(0, -9, 0))
    lay(game, parent=deck)
    game.step()
    component_of(deck).position.y = 0
    assert np.abs(slide(game, "cube", 0.5, (5, 0, 0), 1)[0]).max() < 0.02


@pytest.mark.parametrize("mesh", ["cube", "sphere"])
def test_a_body_slides_along_a_wall_of_tiles_on_a_floor_of_tiles(game, mesh):
    game.settings.gravity = 0, -9.81, -5
    lay(game)
    for x in range(7):
        spawn_box(game, (x - 0.5, 0, -1), (x + 0.5, 1, -0.15), Collider(friction=0))
    assert np.abs(slide(game, mesh, 0.5, (5, 0, 0), 1)[0]).max() < 0.02


def test_a_crate_slides_down_a_ramp_of_tiles(game):
    ramp = game.spawn(rotation=turned(-30, (0, 0, 1)))
    lay(game, parent=ramp)
    crate = game.spawn(
        "cube", RigidBody(), Collider(friction=0), position=(0, 0.25, 0), scale=0.5, parent=ramp
    )
    game.step(1.5)
    assert component_of(crate).position == pytest.approx((9.81 / 4 * 1.5**2, 0.25, 0), abs=0.03)


@pytest.mark.parametrize("x", [0.4, 0.46, 0.5, 0.52])
def test_a_ball_bounces_straight_up_beside_a_seam(game, x):
    lay(game)
    ball = game.spawn("sphere", RigidBody(), Collider(bounce=0.8), position=(x, 1, 0.47), scale=0.4)
    game.step(1.5)
    assert (component_of(ball).position.x, component_of(ball).position.z) == pytest.approx(
        (x, 0.47), abs=0.005
    )


@pytest.mark.parametrize("shape", ["auto", "mesh"])
@pytest.mark.parametrize(("height", "speed"), [(0.02, 1), (1, 1), (1, 30)])
def test_a_kerb_or_a_wall_on_tiles_still_stops_a_crate(game, shape, height, speed):
    lay(game)
    spawn_box(game, (1.5, 0, -1), (1.6, height, 2), Collider(shape))
    error, _ = slide(game, "cube", 0.5, (speed, 0, 0), 2)
    assert error[0] + 2 * speed < 1.4


def test_a_ball_falls_where_a_tile_was_taken_away(game):
    tiles = [spawn_box(game, (x, -1, -1), (x + 1, 0, 1)) for x in range(-1, 3)]
    ball = game.spawn("sphere", RigidBody(velocity=(1, 0, 0)), position=(0, 0.1, 0), scale=0.2)
    game.step(0.2)
    game.destroy(tiles[2])
    game.step(2)
    assert component_of(ball).position.y < -0.5


@pytest.mark.parametrize("shape", ["auto", "mesh"])
def test_a_character_slides_along_a_wall_of_tiles(game, shape):
    lay(game)
    for x in range(7):
        spawn_box(game, (x - 0.5, 0, -1), (x + 0.5, 2, -0.31), Collider(shape))
    walker = game.spawn(Character(walk=(3, 0, -3)))
    game.step(1.5)
    assert component_of(walker).position == pytest.approx((4.5, 0, 0), abs=0.03)
