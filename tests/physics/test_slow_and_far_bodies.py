"""Motion is right when it is slow, when it is far from the origin, and in long frames."""

import math

import esper
import numpy as np
import pytest

from engine import Camera, Character, Collider, Morph, RigidBody
from engine.physics.solver import Solver
from gltf_builder import morphing_quad, skinned_arm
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
    thing = game.spawn(mesh, body, Collider(friction=friction), position=(0, 0.5, 0))
    game.step(4)
    assert component_of(thing).position.x == pytest.approx(0.08 * kept, rel=0.03)


def test_a_tall_stack_that_only_sways_falls_asleep(game):
    game.spawn("plane", Collider(), scale=99)
    for tier in range(15):
        game.spawn("cube", top := RigidBody(), position=(0, tier / 2 + 0.25, 0), scale=0.5)
    game.step(8)
    assert top.velocity == (0, 0, 0)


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


def test_a_long_frame_stops_stepping_once_everything_rests(game, monkeypatch):
    steps, step = [], Solver.step
    monkeypatch.setattr(Solver, "step", lambda it: steps.append(it) or step(it))
    game.spawn("plane", Collider(), scale=20)
    pile = [game.spawn("cube", RigidBody(), position=(0, 1.1 * y + 1, 0)) for y in range(5)]
    game.spawn(Character(), position=(0, 7, 0))
    game.step(60)
    assert len(steps) < 600
    assert component_of(pile[-1]).position.y == pytest.approx(4.5, abs=0.03)


def solid_at(game, x, y):
    return game.raycast((x, y, 9), (0, 0, -1)) is not None


@pytest.mark.parametrize("shape", ["auto", "hull", "box"])
@pytest.mark.parametrize("holder", ["arm", "sleeve"])
def test_a_collider_follows_a_skinned_meshes_joints(game, tmp_path, shape, holder):
    skinned_arm().save(tmp_path / "arm.glb")
    entities = game.load(tmp_path / "arm.glb")
    esper.add_component(entities[holder], Collider(shape))
    assert (solid_at(game, 0, 1), solid_at(game, 3, 1)) == (True, False)
    component_of(entities["shoulder"]).position.x = 3
    assert (solid_at(game, 0, 1), solid_at(game, 3, 1)) == (False, True)


def test_a_collider_follows_a_meshes_morph_weights(game, tmp_path):
    morphing_quad().save(tmp_path / "slider.glb")
    game.spawn(tmp_path / "slider.glb", Collider())
    assert (solid_at(game, 0.1, 0.2), solid_at(game, 4.1, 0.2)) == (True, False)
    for _, morph in esper.get_component(Morph):
        morph.weights = 1, 0
    assert (solid_at(game, 0.1, 0.2), solid_at(game, 4.1, 0.2)) == (False, True)
