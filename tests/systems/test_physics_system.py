"""The physics system takes fixed steps at any frame rate, and checks its components."""

import esper
import numpy as np
import pytest

from engine import (
    Camera,
    Character,
    Collider,
    FirstPerson,
    GloamError,
    GloamWarning,
    MeshRef,
    RigidBody,
    Transform,
    physics,
)
from scene_helpers import component_of

DOWN = (0, -1, 0)


@pytest.fixture
def ground(game):
    return game.spawn("plane", Collider(), scale=100)


def test_between_steps_a_body_is_shown_part_of_the_way(game):
    game.settings.gravity = 0, 0, 0
    ball = game.spawn("sphere", RigidBody(velocity=(1, 0, 0)))
    for frame in range(1, 30):
        game.step(1 / 144)
        assert component_of(ball).position.x == pytest.approx(frame / 144, abs=1e-5)


def test_the_outcome_does_not_depend_on_the_frame_rate(game):
    outcomes = []
    for dt in (1 / 30, 1 / 120):
        esper.clear_database()
        game.spawn("plane", Collider(), scale=100)
        pile = [game.spawn("cube", RigidBody(), position=(y / 3, 1 + y * 1.1, 0)) for y in range(6)]
        game.advance(2, dt)
        outcomes.append([component_of(crate).position for crate in pile])
    np.testing.assert_allclose(*outcomes, atol=1e-6)


def test_a_frame_of_two_seconds_takes_every_step_and_drops_nothing_through_the_floor(game, ground):
    steps = []
    game.on("fixed_update", steps.append)
    shot = game.spawn("sphere", RigidBody(velocity=(0, -200, 0)), position=(0, 5, 0), scale=0.1)
    game.step(2)
    game.step(1 / 60)
    assert steps == [1 / 60] * 121
    assert component_of(shot).position.y == pytest.approx(0.05, abs=0.02)


def test_components_that_do_not_fit_together_are_named(game):
    entity = esper.create_entity(MeshRef(), RigidBody())
    with pytest.raises(
        GloamError, match=f"entity {entity} has a RigidBody, so it needs a Transform"
    ):
        game.step()
    esper.add_component(entity, Transform())
    esper.add_component(entity, Character())
    with pytest.raises(GloamError, match="a Character and a RigidBody"):
        game.step()


def test_with_no_rapier_the_camera_flies_and_one_message_says_why(game, ground, monkeypatch):
    monkeypatch.setattr(physics, "is_available", lambda: False)
    player = game.spawn(Camera(), FirstPerson(), Character(), position=(0, 2, 0))
    with pytest.warns(GloamWarning, match="no wheel for Intel Macs") as warnings:
        game.hold("rise", seconds=1)
    assert (len(warnings), component_of(player).position.y) == (1, pytest.approx(5))
    assert game.raycast((0, 1, 0), DOWN) is None


@pytest.mark.parametrize("kind", [RigidBody, Character])
def test_two_entities_cannot_share_what_moves_them(game, kind):
    shared = kind()
    game.spawn(shared), game.spawn(shared)
    with pytest.raises(GloamError, match=f"entities 1 and 2 share a {kind.__name__}"):
        game.step()


def test_a_frame_of_many_steps_shows_a_body_between_the_last_two(game):
    body = game.spawn("cube", RigidBody(velocity=(6, 0, 0), gravity_scale=0))
    game.step(5.5 / 60)
    assert game.get(body, Transform).position.x == pytest.approx(0.55, abs=1e-5)


@pytest.mark.parametrize(("dt", "time_scale"), [(1, 1), (2, 1), (0.1, 20)])
def test_a_long_frame_loses_no_time(game, dt, time_scale):
    game.time_scale = time_scale
    ball = game.spawn("sphere", RigidBody())
    game.advance(2 / time_scale, dt)
    assert component_of(ball).position.y == pytest.approx(-9.81 * 2, abs=0.05)


@pytest.mark.parametrize("dt", [0.5, 3])
def test_a_tweened_lift_carries_its_load_in_long_frames(game, dt):
    lift = game.spawn()
    game.spawn("cube", Collider(), position=(0, -0.25, 0), scale=(4, 0.5, 4), parent=lift)
    load = [game.spawn(Character()), game.spawn("cube", RigidBody(), position=(1, 0.5, 0))]
    game.step()
    game.tween(lift, 2, position=(0, 3, 0))
    game.advance(6, dt)
    assert [component_of(it).position.y for it in load] == pytest.approx([3, 3.5], abs=0.01)
