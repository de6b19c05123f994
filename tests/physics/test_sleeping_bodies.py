"""What is at rest costs nothing, and wakes when it must."""

import sys

import esper
import pytest

from engine import (
    Camera,
    Character,
    Collider,
    LightComponent,
    RigidBody,
)
from engine.physics.character_controller import CharacterController
from engine.physics.solver import Solver
from scene_helpers import component_of


def test_taking_the_floor_away_wakes_what_slept_on_it(game, ground):
    crate = game.spawn("cube", RigidBody(), position=(0, 0.5, 0))
    game.advance(4)
    esper.remove_component(ground, Collider)
    game.advance(1)
    assert component_of(crate).position.y < -3


def python_calls(game):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(event))
    game.step()
    sys.setprofile(None)
    return len(calls)


def test_sleeping_bodies_and_resting_characters_cost_no_python(game, ground):
    counts = []
    for start, end in ((0, 5), (5, 300)):
        for index in range(start, end):
            x, z = divmod(index, 20)
            game.spawn(
                "cube", RigidBody() if index % 4 else Character(), position=(2 * x, 0.5, -2 * z)
            )
        game.resize((0, 0))
        game.advance(4.5)
        game.resize((320, 180))
        game.advance(0.5)
        counts.append(python_calls(game))
    assert counts[1] < counts[0] + 100
    assert game.stats.shadow_views_drawn == 0


def test_a_body_paused_in_mid_air_redraws_no_shadow(game):
    game.resize((320, 180))
    game.spawn(Camera(), position=(0, 0, 5))
    game.spawn(LightComponent("point"), position=(0, 3, 0))
    game.spawn("cube", RigidBody())
    game.advance(0.2)
    assert game.stats.shadow_views_drawn > 0
    game.paused = True
    game.step()
    assert game.stats.shadow_views_drawn == 0


def test_a_character_at_rest_sleeps_while_another_walks(game, ground, monkeypatch):
    game.spawn(Character(), position=(5, 0, 0))
    walker, stepped, step = game.spawn(Character(walk=(0, 0, 1))), set(), CharacterController.step
    game.advance(0.5)
    monkeypatch.setattr(
        CharacterController, "step", lambda it, *rest: stepped.add(it.entity) or step(it, *rest)
    )
    game.advance(0.2)
    assert stepped == {walker}


def test_a_tall_stack_that_only_sways_falls_asleep(game):
    game.spawn("plane", Collider(), scale=99)
    for tier in range(15):
        game.spawn("cube", top := RigidBody(), position=(0, tier / 2 + 0.25, 0), scale=0.5)
    game.step(8)
    assert top.velocity == (0, 0, 0)


def test_a_long_frame_stops_stepping_once_everything_rests(game, monkeypatch):
    steps, step = [], Solver.step
    monkeypatch.setattr(Solver, "step", lambda it: steps.append(it) or step(it))
    game.spawn("plane", Collider(), scale=20)
    pile = [game.spawn("cube", RigidBody(), position=(0, 1.1 * y + 1, 0)) for y in range(5)]
    game.spawn(Character(), position=(0, 7, 0))
    game.step(60)
    assert len(steps) < 600
    assert component_of(pile[-1]).position.y == pytest.approx(4.5, abs=0.03)


@pytest.mark.parametrize("leaves", ["asleep", "destroyed", "fixed"])
def test_a_body_that_wakes_just_as_another_stops_is_seen_to_move(game, ground, leaves):
    sleeper = game.spawn("cube", pushed := RigidBody(), position=(0, 0.5, 0))
    game.advance(2)
    drifter = game.spawn(
        "cube", RigidBody(velocity=(1, 0, 0), gravity_scale=0), Collider(), position=(5, 5, 0)
    )
    game.advance(0.1)
    solver = game._active().physics.simulation().solver
    (handle,) = solver.awake
    if leaves == "asleep":
        solver.sleep([handle])
    elif leaves == "destroyed":
        game.destroy(drifter)
    else:
        esper.remove_component(drifter, RigidBody)
    pushed.velocity = 0, 5, 0
    game.advance(0.2)
    assert component_of(sleeper).position.y > 1
