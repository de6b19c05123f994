"""Motion is right when it is slow, and when it is far from the origin."""

import math

import numpy as np
import pytest

from engine import Camera, Character, Collider, RigidBody
from scene_helpers import component_of


@pytest.mark.parametrize("speed", [0.1, 0.004, 0.0002])
@pytest.mark.parametrize("size", [0.05, 1])
def test_a_slow_body_that_touches_nothing_drifts_and_turns_on(game, speed, size):
    game.settings.gravity = 0, 0, 0
    drifter = game.spawn("cube", RigidBody(velocity=(speed, 0, 0)), scale=size)
    turner = game.spawn("cube", RigidBody(spin=(0, 40 * speed, 0)), position=(0, 5, 0), scale=size)
    game.step(3)
    assert component_of(drifter).position.x == pytest.approx(3 * speed, rel=1e-3)
    assert math.degrees(math.asin(-component_of(turner).right.z)) == pytest.approx(
        120 * speed, rel=1e-2
    )


def test_a_body_falls_in_faint_gravity(game):
    game.settings.gravity = 0, -0.001, 0
    crate = game.spawn("cube", RigidBody())
    game.step(4)
    assert component_of(crate).position.y == pytest.approx(-0.008, rel=0.01)


@pytest.mark.parametrize(("mesh", "friction", "kept"), [("cube", 0, 1), ("sphere", 0.6, 5 / 7)])
def test_a_slow_body_slides_or_rolls_on(game, mesh, friction, kept):
    game.spawn("plane", Collider(friction=friction), scale=10)
    body = RigidBody(velocity=(0.02, 0, 0))
    entity = game.spawn(mesh, body, Collider(friction=friction), position=(0, 0.5, 0))
    game.step(4)
    assert component_of(entity).position.x == pytest.approx(0.08 * kept, rel=0.03)


@pytest.mark.parametrize("camera", ["beside it", "at the origin", "none"])
@pytest.mark.parametrize("away", [300, 2e4, -1e6])
def test_a_body_far_from_the_origin_moves_as_one_near_it(game, away, camera):
    game.settings.gravity = 0, 0, 0
    if camera != "none":
        game.spawn(Camera(), position=(away, 0, away) if camera == "beside it" else (0, 0, 0))
    velocity, starts = np.array([0.8, 0.01, 0.05]), [(away, away, away), (0, 0, 0)]
    balls = [game.spawn("sphere", RigidBody(velocity=velocity), position=it) for it in starts]
    game.step(2)
    for ball, start in zip(balls, starts, strict=True):
        assert np.subtract(component_of(ball).position, start) == pytest.approx(
            2 * velocity, abs=1e-3
        )


def test_a_level_far_from_the_origin_plays_as_one_near_it(game):
    def play(away):
        at = np.array([away, away / 2, -away])
        component_of(camera).position = at
        game.spawn("plane", Collider(), position=at, scale=20)
        crate = game.spawn("cube", RigidBody(velocity=(3, 0, 0)), position=np.add(at, (0, 1, 3)))
        walker = game.spawn(Character(walk=(0.3, 0, 0.1)), position=at)
        game.step(2)
        hit = game.raycast(np.add(at, (0.123, 2.5, -4)), (0, -1, 0))
        return (
            np.array([component_of(crate).position, component_of(walker).position, hit.point]) - at
        )

    camera = game.spawn(Camera())
    near = play(0)
    np.testing.assert_allclose(play(3e6), near, atol=5e-3)


def test_a_pile_stays_put_when_the_camera_leaves_it_for_another_place(game):
    camera = game.spawn(Camera())
    for x in (0, 2000):
        game.spawn("plane", Collider(), position=(x, 0, 0), scale=20)
    pile = [game.spawn("cube", RigidBody(), position=(0, y + 0.5, 0)) for y in range(3)]
    for x in (0, 2000, 0):
        component_of(camera).position.x = x
        game.step(0.4)
    expected = [(0, y + 0.5, 0) for y in range(3)]
    np.testing.assert_allclose([component_of(it).position for it in pile], expected, atol=0.01)
