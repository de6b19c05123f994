"""A Character walks, jumps, crouches and climbs, and pushes what is in its way."""

import math

import numpy as np
import pytest

from engine import (
    Camera,
    Character,
    Collider,
    FirstPerson,
    RigidBody,
    turned,
)
from scene_helpers import component_of, spawn_box

EYE_HEIGHT = pytest.approx(1.7, abs=0.015)
SHAPES = pytest.mark.parametrize("shape", ["auto", "mesh"])


@pytest.fixture
def player(game):
    game.spawn("plane", Collider(), scale=200)
    entity = game.spawn(Camera(), FirstPerson(), Character(), position=(0, 1.7, 0))
    game.step()
    return component_of(entity)


def path(game, player, *keys, seconds):
    places = []
    for key in keys:
        game.input.press(key)
    for _ in range(round(60 * seconds)):
        game.step()
        places.append(player.position)
    game.input.release_all()
    return np.array(places)


@pytest.mark.parametrize("dt", [1 / 20, 1 / 144])
@pytest.mark.parametrize(("keys", "metres"), [("w", 3), ("w d", 3), ("w lshift", 6), ("w c", 1.5)])
def test_the_speed_is_the_same_at_any_frame_rate(game, player, keys, metres, dt):
    game.hold(*keys.split(), seconds=1, dt=dt)
    assert math.hypot(player.position.x, player.position.z) == pytest.approx(metres, rel=0.02)


def test_a_stick_half_pushed_walks_at_half_speed(game, player):
    game.input.tilt("pad_lstick_up", 0.5)
    game.advance(1)
    assert player.position.z == pytest.approx(-1.5, rel=0.02)


def test_standing_still_moves_nothing(game, player):
    game.advance(0.5)
    assert len(np.unique(path(game, player, seconds=1), axis=0)) == 1
    assert player.position.y == EYE_HEIGHT


def test_a_jump_is_as_high_as_asked_and_needs_the_ground(game, player):
    heights = path(game, player, "space", seconds=0.3)[:, 1]
    heights = np.append(heights, path(game, player, "space", seconds=1.5)[:, 1])
    assert (heights.max(), heights[-1]) == (pytest.approx(2.7, abs=0.03), EYE_HEIGHT)


def test_a_jump_between_two_steps_is_not_lost(game, player):
    game.step(0.001)
    game.hold("jump", seconds=0.001, dt=0.001)
    game.advance(0.3)
    assert player.position.y > 2.3


def test_jumping_under_a_slab_is_blocked_and_never_stuck(game, player):
    spawn_box(game, (-2, 2.1, -2), (2, 2.3, 2))
    heights = path(game, player, "space", seconds=0.6)[:, 1]
    assert (heights.max(), heights[-1]) == (pytest.approx(2.0, abs=0.03), EYE_HEIGHT)
    game.hold("w", seconds=1)
    assert player.position.z < -2.9


@SHAPES
def test_pushing_into_a_corner_is_blocked_and_never_stuck(game, player, shape):
    for side in (-1, 1):
        wall = Collider(shape)
        game.spawn(
            "cube", wall, position=(0, 1, -4), rotation=turned(25 * side), scale=(0.1, 4, 12)
        )
    places = path(game, player, "w", "lshift", seconds=2)
    assert -4 < places[-1, 2] < -2.5
    assert np.ptp(places[-30:], axis=0).max() < 0.01
    game.hold("s", seconds=1)
    assert player.position.z == pytest.approx(places[-1, 2] + 3, abs=0.1)


@SHAPES
def test_the_player_slides_along_a_wall(game, player, shape):
    spawn_box(game, (-20, 0, -0.5), (20, 3, -0.4), Collider(shape))
    game.hold("w", "d", seconds=1)
    assert player.position == pytest.approx((3 / math.sqrt(2), 1.7, -0.09), abs=0.03)


@SHAPES
@pytest.mark.parametrize("rise", [0.12, 0.18, 0.3])
def test_stairs_are_climbed_briskly_and_smoothly_and_descended(game, player, rise, shape):
    for step in range(10):
        spawn_box(game, (-1, 0, -9), (1, rise * (step + 1), -1 - 0.3 * step), Collider(shape))
    up = path(game, player, "w", seconds=2)
    assert (up[-1, 1], up[-1, 2]) == (
        pytest.approx(1.7 + 10 * rise, abs=0.02),
        pytest.approx(-6, abs=0.6),
    )
    assert np.abs(np.diff(up[:, 1])).max() < 0.4 * rise
    grounded = []
    game.on("update", lambda _: grounded.append(component_of(game.camera, Character).grounded))
    game.hold("s", seconds=2.5)
    assert (player.position.y, np.mean(grounded)) == (EYE_HEIGHT, 1)


def test_a_ledge_higher_than_a_step_needs_a_jump(game, player):
    spawn_box(game, (-1, 0, -9), (1, 0.5, -1))
    game.hold("w", seconds=1)
    assert (player.position.y, player.position.z) == (EYE_HEIGHT, pytest.approx(-0.7, abs=0.05))
    game.hold("w", "space", seconds=1.5)
    assert player.position.y == pytest.approx(2.2, abs=0.02)


def ramp(game, degrees, shape="auto"):
    tilt = turned(degrees, (1, 0, 0))
    game.spawn("plane", Collider(shape), position=(0, 0, -1), rotation=tilt, scale=40)


@SHAPES
@pytest.mark.parametrize("degrees", [10, 30, 45])
def test_a_slope_is_climbed_and_can_be_stood_on(game, player, degrees, shape):
    ramp(game, degrees, shape)
    game.hold("w", seconds=2)
    assert player.position.z < -4
    assert np.ptp(path(game, player, seconds=1.5)[40:], axis=0).max() < 1e-3


@SHAPES
def test_a_steep_slope_cannot_be_climbed_even_by_jumping(game, player, shape):
    ramp(game, 62, shape)
    for _ in range(30):
        game.hold("w", "space", seconds=0.1)
        assert player.position.y < 3.2
    game.advance(2)
    assert player.position.y == EYE_HEIGHT


def test_crouching_passes_under_a_beam_and_stays_down_until_there_is_room(game, player):
    spawn_box(game, (-2, 1.3, -3), (2, 3, -1))
    game.hold("w", seconds=1)
    assert player.position.z > -0.75
    game.hold("w", "c", seconds=1)
    game.advance(1)
    assert player.position.y < 1.1
    game.hold("w", seconds=1.5)
    assert (player.position.y, player.position.z < -4) == (EYE_HEIGHT, True)


@pytest.mark.parametrize(("mass", "moves"), [(30, True), (500, False)])
def test_a_crate_is_pushed_unless_it_is_too_heavy(game, player, mass, moves):
    crate = game.spawn("cube", RigidBody(mass=mass), position=(0, 0.5, -1.5))
    game.hold("w", seconds=2)
    assert (
        component_of(crate).position.z < -4.5 if moves else component_of(crate).position.z > -1.55
    )
    assert component_of(crate).position.y == pytest.approx(0.5, abs=0.02)
    assert player.position.z - component_of(crate).position.z == pytest.approx(0.85, abs=0.1)


def test_a_ball_is_kicked_and_a_heavy_slab_is_stepped_onto(game, player):
    ball = game.spawn("sphere", RigidBody(), position=(0, 0.11, -1), scale=0.22)
    assert np.ptp(path(game, player, "w", seconds=0.6)[:, 1]) < 0.01
    assert component_of(ball).position.z < player.position.z
    slab = spawn_box(game, (1, 0, -3), (4, 0.25, -1), RigidBody(mass=200))
    game.hold("d", seconds=1)
    assert (player.position.y, component_of(slab).position.x) == pytest.approx(
        (1.95, 2.5), abs=0.03
    )


def test_a_lift_carries_the_player_and_a_door_pushes_them(game, player):
    lift = spawn_box(game, (-2, 0, -2), (2, 0.2, 2))
    player.position.y = 2
    game.advance(1)
    game.tween(lift, 2, position=(3, 2.1, 0))
    game.advance(2.5)
    assert player.position == pytest.approx((3, 3.9, 0), abs=0.1)
    door = spawn_box(game, (1.9, 2.2, -1), (2.1, 5, 1))
    game.tween(door, 2, position=(4, 3.6, 0))
    game.advance(2.5)
    assert player.position == pytest.approx((4.41, 3.9, 0), abs=0.1)


def test_the_player_touches_walls_and_triggers(game, player):
    met = []
    game.on("touch", lambda _, other: met.append(other), game.camera)
    game.on("separate", lambda _, other: met.append(-other), game.camera)
    zone = spawn_box(game, (-1, 0, -2), (1, 2, -1), Collider(trigger=True))
    wall = spawn_box(game, (-1, 0, -5), (1, 2, -4))
    game.hold("w", seconds=2)
    assert met == [zone, -zone, wall]


def test_a_long_fall_in_long_frames_ends_on_the_floor(game, player):
    player.position.y = 300
    game.advance(80, dt=2)
    assert player.position.y == EYE_HEIGHT


def test_a_camera_put_too_low_stands_up_on_the_floor(game, player):
    player.position = 5, 0.9, 5
    game.advance(1)
    assert player.position == pytest.approx((5, 1.7, 5), abs=0.015)


def test_flying_passes_through_walls(game, player):
    spawn_box(game, (-2, 0, -2), (2, 3, -1))
    component_of(game.camera, FirstPerson).fly = True
    game.hold("w", "space", seconds=2)
    game.advance(1)
    assert player.position == pytest.approx((0, 1.7 + 4.24, -4.24), abs=0.03)


def test_a_script_walks_a_character_whose_mesh_stands_on_the_ground(game, player):
    guard = game.spawn("capsule", Character(walk=(-2, 0, 0)), position=(4, 3, -3), scale=1.8)
    spawn_box(game, (-1, 0, -4), (0, 2, -2))
    game.advance(3)
    assert component_of(guard).position == pytest.approx((0.31, 0.9, -3), abs=0.03)
    game.aim(guard)
    assert game.looking_at().entity == guard


def test_a_player_stops_when_another_camera_takes_over(game, ground):
    player = game.spawn(Camera(), FirstPerson(), Character(), position=(0, 1.7, 0))
    game.input.press("w")
    game.advance(0.2)
    game.spawn(Camera())
    game.advance(1)
    assert component_of(player).position.z == pytest.approx(-0.6, abs=0.06)
