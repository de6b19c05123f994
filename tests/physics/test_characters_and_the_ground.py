"""A Character is carried and turned by the ground, weighs on it, and stays inside the level."""

import math

import numpy as np
import pytest
from pyglm import glm

from engine import Character, Collider, RigidBody, turned
from scene_helpers import component_of, spawn_box

SHAPES = pytest.mark.parametrize("shape", ["auto", "mesh"])


def drive(game, entity, velocity, event="fixed_update"):
    def move(dt):
        component_of(entity).position += np.multiply(velocity, dt)

    game.on(event, move)


def track(game, measure, seconds):
    """What `measure` gives before each step."""
    values = []
    game.on("fixed_update", lambda _: values.append(measure()))
    game.step(seconds)
    return np.array(values)


@pytest.mark.parametrize("velocity", [(3, 0, -2), (0, 6, 0), (2, -6, 0), (90, 0, 0)])
def test_a_jump_keeps_the_velocity_of_a_platform(game, velocity):
    deck = spawn_box(game, (-4, -0.5, -4), (4, 0, 4))
    rider = game.spawn(legs := Character())
    game.step()
    drive(game, deck, velocity)
    game.step(0.2)
    legs.jump = True
    path = track(game, lambda: component_of(rider).position - component_of(deck).position, 1.1)
    assert np.ptp(path, axis=0) == pytest.approx((0, 1, 0), abs=0.03)
    assert legs.grounded


@pytest.mark.parametrize("dt", [1 / 144, 1 / 25])
def test_a_jump_keeps_the_velocity_of_a_platform_that_moves_once_a_frame(game, dt):
    deck = spawn_box(game, (-4, -0.5, -4), (4, 0, 4))
    rider = game.spawn(legs := Character(jump_height=0.1))
    drive(game, deck, (5, 0, 0), "update")
    game.advance(0.2, dt)
    legs.jump, before = True, component_of(rider).position - component_of(deck).position
    game.advance(0.4, dt)
    assert component_of(rider).position - component_of(deck).position == pytest.approx(
        before, abs=0.02
    )


def test_a_jump_keeps_the_velocity_of_a_sliding_raft(game):
    game.spawn("plane", Collider(friction=0), scale=50)
    body = RigidBody(mass=2000, velocity=(3, 0, 0))
    raft = spawn_box(game, (-2, 0, -2), (2, 0.4, 2), body, Collider(friction=0))
    rider = game.spawn(legs := Character(), position=(0, 0.4, 0))
    game.step(0.2)
    legs.jump = True
    path = track(game, lambda: component_of(rider).position - component_of(raft).position, 1.1)
    assert np.ptp(path, axis=0) == pytest.approx((0, 1, 0), abs=0.06)


def test_a_wall_stops_the_velocity_that_a_jump_kept(game):
    game.spawn("plane", Collider(), position=(0, -1, 0), scale=99)
    drive(game, spawn_box(game, (-4, -0.5, -4), (4, 0, 4)), (20, 0, 0))
    spawn_box(game, (8, 0.1, -9), (8.02, 9, 9))
    rider = game.spawn(legs := Character())
    game.step(0.2)
    legs.jump = True
    game.step(1.5)
    assert component_of(rider).position == pytest.approx((7.69, -1, 0), abs=0.03)


@pytest.mark.parametrize(("degrees", "speed"), [(15, 3), (30, 6), (45, 3)])
def test_a_jump_while_running_uphill_clears_its_full_height(game, degrees, speed):
    game.spawn("plane", Collider(), rotation=turned(degrees, (0, 0, 1)), scale=40)
    feet = component_of(game.spawn(legs := Character(walk=(speed, 0, 0))))
    game.step(0.2)
    legs.jump, slope = True, math.tan(math.radians(degrees))
    heights = track(game, lambda: feet.position.y - slope * feet.position.x, 1.1)
    assert (heights.max(), heights[-1]) == pytest.approx((1, 0), abs=0.03)
    assert legs.grounded


@pytest.mark.parametrize("x", [0, 2])
@pytest.mark.parametrize("tilt", [0, 40])
def test_a_turntable_turns_a_character_whatever_its_parent(game, x, tilt):
    table = game.spawn("cylinder", Collider(), position=(0, -0.25, 0), scale=(8, 0.5, 8))
    parent = game.spawn(rotation=turned(tilt, (1, 0, 0)))
    rider = component_of(game.spawn(Character(), position=(x, 0, 0), parent=parent))
    game.step(0.1)
    game.tween(table, 1, rotation=turned(90))
    game.advance(1.2, 1 / 25)
    assert rider.world_position == pytest.approx((0, 0, -x), abs=0.02)
    right = component_of(parent).rotation * rider.rotation * glm.vec3(1, 0, 0)
    assert tuple(right) == pytest.approx((0, 0, -1), abs=0.01)


def seesaw(game, mass):
    game.spawn("plane", Collider(), scale=30)
    spawn_box(game, (-0.1, 0, -1), (0.1, 0.5, 1))
    return component_of(spawn_box(game, (-2, 0.5, -0.5), (2, 0.6, 0.5), RigidBody(mass=mass)))


@pytest.mark.parametrize("mass", [2, 15, 150])
def test_a_character_tips_a_seesaw_and_both_come_to_rest(game, mass):
    plank = seesaw(game, mass)
    game.spawn(legs := Character(), position=(1.6, 0.6, 0))
    game.step(4)
    assert math.degrees(math.asin(-plank.right.y)) == pytest.approx(15, abs=1)
    assert np.ptp(track(game, lambda: plank.position.copy(), 0.2), axis=0).max() == 0
    assert legs.grounded


@pytest.mark.parametrize(("mass", "side"), [(0, -1), (40, -1), (100, 1)])
def test_the_heavier_end_of_a_seesaw_goes_down(game, mass, side):
    plank = seesaw(game, 15)
    game.spawn("cube", RigidBody(mass=70), position=(-1.6, 0.85, 0), scale=0.5)
    game.spawn(Character(mass=mass), position=(1.6, 0.6, 0))
    game.step(1.5)
    assert -plank.right.y * side > 0.2


@pytest.mark.parametrize("mass", [0.3, 5, 50])
def test_a_board_on_the_floor_stays_put_under_a_character_that_walks_and_jumps(game, mass):
    game.spawn("plane", Collider(), scale=30)
    board = component_of(spawn_box(game, (-1, 0, -1), (1, 0.05, 1), RigidBody(mass=mass)))
    rider = game.spawn(legs := Character(walk=(0.8, 0, 0)), position=(-0.8, 0.3, 0))
    game.step(0.5)
    legs.jump = True
    game.step(1.5)
    assert board.position == pytest.approx((0, 0.025, 0), abs=0.02)
    assert component_of(rider).position == pytest.approx((0.8, 0.05, 0), abs=0.03)


def test_a_stack_of_light_crates_stands_when_a_character_lands_and_jumps_on_it(game):
    game.spawn("plane", Collider(), scale=30)
    for tier in range(3):
        top = game.spawn("cube", RigidBody(), position=(0, 0.3 + 0.6 * tier, 0), scale=0.6)
    game.spawn(legs := Character(), position=(0.2, 2.5, 0))
    game.step(1)
    legs.jump = True
    game.step(2)
    assert component_of(top).position == pytest.approx((0, 1.5, 0), abs=0.05)


def test_a_ball_that_a_character_slips_off_is_not_shot_away(game):
    game.spawn("plane", Collider(), scale=30)
    game.spawn("sphere", ball := RigidBody(), position=(0, 0.15, 0), scale=0.3)
    feet = component_of(game.spawn(Character(), position=(0.05, 1.5, 0)))
    assert 0 < track(game, lambda: np.linalg.norm(ball.velocity), 2).max() < 5
    assert feet.position.y == pytest.approx(0, abs=0.02)


def test_a_character_weighs_on_a_floating_body_only_while_it_stands_on_it(game):
    spawn_box(game, (-1, -0.2, -1), (1, 0, 1), body := RigidBody(mass=630, gravity_scale=0))
    rider = game.spawn(Character())
    game.step(1)
    game.destroy(rider)
    game.step(1)
    assert body.velocity.y == pytest.approx(-0.981, rel=0.03)


@SHAPES
@pytest.mark.parametrize("degrees", [53, 80])
@pytest.mark.parametrize("headings", [[20], [-50, 50]], ids=["face", "gully"])
def test_jumping_does_not_climb_a_cliff(game, shape, degrees, headings):
    game.spawn("plane", Collider(), scale=100)
    steepness = math.tan(math.radians(degrees)) / math.cos(math.radians(max(headings)))
    for heading in headings:  # a gully is less steep than its sides
        tilt = turned(heading) * turned(math.degrees(math.atan(steepness)), (0, 0, 1))
        game.spawn("plane", Collider(shape), rotation=tilt, scale=100)
    feet = component_of(game.spawn(legs := Character(walk=(4, 0, 0.3)), position=(-2, 0, 0)))
    game.on("fixed_update", lambda _: setattr(legs, "jump", True))
    heights = track(game, lambda: feet.position.y, 3)
    assert heights.max() < 1.2
    assert heights[-70:].min() < 0.2


@pytest.mark.parametrize(
    ("faces", "walk"),
    [
        ([(46.0, 84.4), (-64.0, 83.8)], (1.48, 0, -0.24)),
        ([(61.5, 80.4), (-37.9, 73.2)], (4.0, 0, -0.11)),
    ],
)
def test_jumping_does_not_wedge_a_character_in_a_gully_of_meshes(game, ground, faces, walk):
    for heading, steepness in faces:
        tilt = turned(heading) * turned(steepness, (0, 0, 1))
        game.spawn("plane", Collider("mesh"), rotation=tilt, scale=100)
    legs = Character(walk=walk)
    feet = component_of(game.spawn(legs, position=(-1.5, 0, 0)))
    game.on("fixed_update", lambda _: setattr(legs, "jump", True))
    assert track(game, lambda: feet.position.y, 3.4).max() < 1.2


@pytest.mark.parametrize("sides", [2, 3])
def test_a_character_can_jump_from_between_steep_slopes(game, sides):
    for side in range(sides):
        tilt = turned(360 * side / sides) * turned(70, (0, 0, 1))
        game.spawn("plane", Collider(), rotation=tilt, scale=20)
    feet = component_of(game.spawn(legs := Character(), position=(0.2, 2, 0.1)))
    game.step(1)
    legs.jump = True
    assert np.ptp(track(game, lambda: feet.position.y, 0.6)) == pytest.approx(1, abs=0.03)


@SHAPES
@pytest.mark.parametrize(
    ("start", "size", "way"),
    [
        ((0, 3, 0), (9, 0.1, 9), (0, -2.4, 0)),
        ((-2, 2, 0), (1, 4, 9), (2.4, 0, 0)),
        ((-2, 2, 0), (0.1, 4, 9), (5, 0, 0)),
    ],
    ids=["from above", "against a wall", "on through the wall"],
)
@pytest.mark.parametrize("seconds", [0.2, 0.7])
def test_a_character_is_not_squeezed_out_of_a_room(game, shape, start, size, way, seconds):
    game.spawn("plane", Collider(shape), scale=30)
    spawn_box(game, (0.9, 0, -15), (0.92, 4, 15), Collider(shape))
    press = game.spawn("cube", Collider(shape), position=start, scale=size)
    feet = component_of(game.spawn(Character()))
    for goal in (np.add(start, way), start):
        game.tween(press, seconds, position=goal)
        game.advance(seconds + 0.1, 1 / 15)
        assert feet.position.y == pytest.approx(0, abs=0.01)
        assert feet.position.x < 0.61


def test_a_lift_does_not_push_a_character_through_a_ceiling(game):
    game.spawn("plane", Collider(), position=(0, -1, 0), scale=30)
    spawn_box(game, (-9, 3, -9), (9, 3.02, 9))
    drive(game, spawn_box(game, (-2, -0.2, -2), (2, 0, 2)), (0, 3, 0))
    feet = component_of(game.spawn(Character()))
    assert 1.1 < track(game, lambda: feet.position.y, 2).max() < 1.21
