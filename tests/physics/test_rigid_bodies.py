"""A RigidBody falls, bounces, slides and is pushed, carried and moved."""

import esper
import numpy as np
import pytest

from engine import (
    Collider,
    GloamWarning,
    RigidBody,
    turned,
)
from engine.physics.solver import Solver
from scene_helpers import component_of, spawn_box

DOWN = (0, -1, 0)


def test_a_body_falls_as_gravity_says(game):
    ball = game.spawn("sphere", RigidBody(), position=(0, 100, 0))
    game.advance(1)
    assert component_of(ball).position.y == pytest.approx(100 - 9.81 / 2, abs=0.05)
    assert component_of(ball, RigidBody).velocity == pytest.approx((0, -9.81, 0), abs=0.01)


def test_a_body_under_a_turned_and_scaled_parent_falls_straight_down(game, ground):
    parent = game.spawn(position=(3, 2, 0), rotation=turned(50, (1, 0, 1)), scale=2)
    ball = game.spawn("sphere", RigidBody(), parent=parent)
    game.advance(3)
    assert component_of(ball).world_position == pytest.approx((3, 1, 0), abs=0.02)


def test_an_impulse_or_an_assigned_velocity_moves_and_spins_a_body(game):
    game.settings.gravity = 0, 0, 0
    crate = game.spawn("cube", body := RigidBody(mass=4, spin=(0, 90, 0)))
    body.push((8, 0, 0))
    game.raycast((0, 9, 0), DOWN)
    body.push((4, 0, 0))
    game.advance(1)
    assert component_of(crate).position == pytest.approx((3, 0, 0), abs=1e-3)
    assert component_of(crate).forward == pytest.approx((-1, 0, 0), abs=1e-3)
    body.velocity = body.spin = 0, 0, 0
    body.push((0, 0, 4), at=(3.5, 0, 0))
    game.step()
    assert body.velocity == pytest.approx((0, 0, 1))
    assert body.spin[1] == pytest.approx(-np.degrees(3), rel=1e-3)


def test_bounce_sets_the_rebound_and_friction_shortens_a_slide(game, ground):
    ball = game.spawn("sphere", Collider(bounce=0.8), RigidBody(), position=(0, 3.5, 0))
    skids = [
        game.spawn(
            "cube", Collider(friction=f), RigidBody(velocity=(4, 0, 0)), position=(0, 0.5, z)
        )
        for f, z in ((0, 3), (1, 6))
    ]
    game.advance(1.4)
    assert component_of(ball).position.y == pytest.approx(0.5 + 3 * 0.8**2, abs=0.25)
    assert component_of(skids[0]).position.x > 2 * component_of(skids[1]).position.x


@pytest.mark.parametrize("parts", [[Collider], [lambda: RigidBody("kinematic")]])
@pytest.mark.parametrize("dt", [1 / 144, 1 / 20])
def test_a_moved_platform_carries_what_is_on_it(game, parts, dt):
    platform = spawn_box(game, (-1, -0.2, -1), (1, 0, 1), *(make() for make in parts))
    crate = game.spawn("cube", RigidBody(), position=(0, 0.25, 0), scale=0.5)
    game.advance(3)  # it sleeps
    game.tween(platform, 3, position=(3, 0.9, 0))
    game.advance(3.5, dt)
    assert component_of(crate).position == pytest.approx((3, 1.25, 0), abs=0.1)


def test_assigning_a_position_moves_a_body_and_removing_its_component_stops_it(game, ground):
    crate = game.spawn("cube", Collider(), RigidBody(), position=(0, 0.5, 0))
    game.advance(4)
    component_of(crate).position = 7, 30, 0
    game.advance(1)
    esper.remove_component(crate, RigidBody)
    game.advance(1)
    assert component_of(crate).position == pytest.approx((7, 30 - 4.9, 0), abs=0.1)


def test_destroying_a_parent_frees_the_bodies_under_it(game, ground, monkeypatch):
    removed = []
    monkeypatch.setattr(
        Solver, "remove", lambda _, body, real=Solver.remove: removed.append(real(_, body))
    )
    parent = game.spawn()
    for x in range(3):
        game.spawn("cube", RigidBody(), position=(2 * x, 1, 0), parent=parent)
    game.step()
    for _ in range(2):
        game.destroy(parent)
        game.step()
    assert len(removed) == 3
    assert game.raycast((0, 9, 0), DOWN).entity == ground


def test_a_body_that_is_made_kinematic_stops_and_says_that_it_takes_no_velocity(game):
    game.spawn("cube", body := RigidBody())
    game.advance(0.2)
    body.kind = "kinematic"
    game.step()
    assert body.velocity == (0, 0, 0)
    body.velocity = 1, 0, 0
    with pytest.warns(GloamWarning, match="move its Transform"):
        game.step()


@pytest.mark.parametrize(("scale", "wobbles"), [(1, False), ((1, 1, 3), True)])
def test_a_spinning_cube_keeps_its_axis_until_it_is_stretched(game, scale, wobbles):
    body = RigidBody(spin=(90, 0, 90), gravity_scale=0)
    cube = game.spawn("cube", body)
    game.advance(0.25)
    component_of(cube).scale = scale
    game.advance(1)
    assert (np.abs(np.subtract(body.spin, (90, 0, 90))).max() > 10) == wobbles
