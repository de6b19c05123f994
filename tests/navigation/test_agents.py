"""NavAgents walk real Characters, alone and in crowds."""

import math

import esper
import numpy as np
import pytest

from engine import Character, Collider, GloamError, NavAgent, RigidBody, Transform
from engine.navigation.crowd import Crowd
from navigation_helpers import agent, box, placing, run_until, two_rooms, where

NORTH, SOUTH = (3, 0, -3), (3, 0, 3)


@pytest.mark.parametrize("dt", [1 / 144, 1 / 4])
def test_an_agent_goes_through_a_door_faces_its_way_and_stops(game, dt):
    at = two_rooms(game, 0.7, 20, (1e4, 0, 1e4))
    entity, settings = agent(game, at(0.5, 0, 1), at(2, 0, -1), speed=4)
    assert run_until(game, lambda: settings.arrived, 2 + 12 * dt, dt)
    game.step(0.5)
    assert math.dist(where(game, entity), settings.goal) < 0.11
    assert np.dot(game.get(entity, Transform).forward, placing(20)(1, 0, 0)) > 0.8
    assert not any(game.get(entity, Character).walk)


def test_it_keeps_its_speed_and_a_new_goal_clears_arrived_at_once(game, ground):
    entity, settings = agent(game, (1, 0, 1), (5, 0, 1), speed=2)
    assert run_until(game, lambda: settings.arrived, 3) == pytest.approx(2, abs=0.2)
    settings.goal = 5, 0, 1
    assert settings.arrived
    settings.goal = 5, 0, 6
    assert not settings.arrived
    game.advance(0.5)
    settings.goal = None
    game.advance(0.1)
    stopped = where(game, entity)
    game.advance(0.5)
    assert stopped[2] > 1.5
    assert where(game, entity) == pytest.approx(stopped)


def test_it_climbs_stairs_and_drops_off_the_top(game, ground):
    for step in range(8):
        box(game, (1 + step * 0.3, 0, 2), (0.3, 0.25 * (step + 1), 1))
    box(game, (4.25, 0, 3), (2, 2, 3))
    entity = game.spawn(
        "capsule", Character(), settings := NavAgent((4.5, 2, 4)), position=(4, 1, 6)
    )
    assert run_until(game, lambda: settings.arrived, 6)
    assert where(game, entity)[1] > 2
    settings.goal = 7, 0, 4
    assert run_until(game, lambda: settings.arrived, 2)


def test_it_follows_an_entity_until_that_is_gone(game):
    two_rooms(game, 1)
    quarry = game.spawn(Character(walk=(-1.5, 0, 0)), position=NORTH)
    entity, settings = agent(game, SOUTH, quarry)
    assert run_until(game, lambda: settings.arrived, 6)
    game.get(quarry, Character).walk = 2, 0, -0.2
    assert run_until(game, lambda: not settings.arrived, 1)
    game.advance(1, dt=1 / 30)
    assert math.dist(where(game, entity), where(game, quarry)) < 1.6
    game.destroy(quarry)
    game.advance(0.1)
    assert (settings.unreachable, settings.arrived) == (True, False)
    assert not any(game.get(entity, Character).walk)


@pytest.mark.parametrize("is_loose", [False, True])
def test_it_walks_up_to_a_solid_goal(game, ground, is_loose):
    chest = box(game, (4, 0, 1), (1, 0.5, 1), 0, *[RigidBody()] * is_loose)
    entity, settings = agent(game, (1, 0, 1), chest)
    assert run_until(game, lambda: settings.arrived, 2)
    assert 0.8 < math.dist(where(game, entity), (4, 0, 1)) < 1.2
    assert where(game, chest) == pytest.approx((4, 0.25, 1), abs=0.01)


def test_agents_cannot_share_a_component(game, ground):
    shared = NavAgent((3, 0, 3))
    for x in range(2):
        game.spawn(Character(), shared, position=(x, 0, 0))
    with pytest.raises(GloamError, match="share a NavAgent"):
        game.step()


def test_it_waits_for_a_door_to_open_and_stops_if_that_shuts(game):
    two_rooms(game, 1)
    door = game.get(box(game, (0, 0, 0), (1, 2, 0.1)), Transform)
    _, settings = agent(game, (5, 0, 5), NORTH)
    for x, is_shut in [(0, True), (1, False), (0, True), (1, False)]:
        door.position.x = x
        assert run_until(game, lambda shut=is_shut: settings.unreachable == shut, 1.5)
    assert run_until(game, lambda: settings.arrived, 5)


@pytest.mark.parametrize("blocker", ["crate", "character"])
def test_it_gets_round_what_the_mesh_does_not_hold(game, ground, blocker):
    if blocker == "crate":
        box(game, (4, 0, 4), (1, 1, 1.5), 0, RigidBody(mass=5000))
    else:
        game.spawn(Character(), position=(4, 0, 4))
    _, settings = agent(game, (1.5, 0, 4), (6.5, 0, 4))
    assert run_until(game, lambda: settings.arrived, 9)


@pytest.mark.parametrize("crowd", ["one way", "both ways", "one goal"])
def test_agents_do_not_jam_in_a_doorway(game, crowd):
    at, agents = two_rooms(game, 0.9, 30, (4, 0, 4), half=5), []
    for index in range(8):
        x, z = index % 4 - 1.5, 1 + index // 4
        side = -1 if crowd == "both ways" and index % 2 else 1
        goal = at(0, 0, -3) if crowd == "one goal" else at(x, 0, -side * (z + 1))
        agents.append(agent(game, at(x, 0, side * z), goal))
    assert run_until(game, lambda: all(it.arrived for _, it in agents), 12, dt=1 / 15)
    furthest = max(math.dist(where(game, entity), it.goal) for entity, it in agents)
    assert furthest < (2 if crowd == "one goal" else 0.45)


def test_one_that_has_arrived_in_a_doorway_makes_way_and_goes_back(game):
    two_rooms(game, 0.9)
    porter, resting = agent(game, (0, 0, 0), (0, 0, 0))
    _, settings = agent(game, (0, 0, 2), (0, 0, -3))
    assert run_until(game, lambda: settings.arrived and resting.arrived, 6)
    assert math.dist(where(game, porter), (0, 0, 0)) < 0.45


def test_agents_at_rest_are_not_visited(game, ground, monkeypatch):
    quarry = game.spawn(position=(1, 0, 1))
    for place, goal in [((1, 0, 2), quarry), ((3, 0, 3), (3, 0, 4)), ((5, 0, 5), (5, 90, 5))]:
        agent(game, place, goal)
    agent(game, (6, 0, 1), None)
    game.advance(1, dt=1 / 20)
    monkeypatch.setattr(Crowd, "_read", lambda *_: pytest.fail("an agent at rest was read"))
    game.advance(1, dt=1 / 20)


def test_tiles_are_built_over_several_frames(game):
    game.spawn("plane", Collider("mesh"), scale=100)
    _, settings = agent(game, (-20, 0, 1), (20, 0, 1))
    counts = [0]
    for _ in range(6):
        game.step(1 / 60)
        (mesh,) = game._runtime.navigation._crowd.pathfinder.meshes.values()
        counts.append(len(mesh.tiles))
    assert 0 < np.diff(counts).max() <= 4
    assert not settings.unreachable


def test_a_loaded_game_goes_on_as_the_saved_one_did(game, tmp_path):
    two_rooms(game, 1)
    game.spawn(position=NORTH, name="flag")
    game.spawn(Character(), NavAgent(game.find("flag")), position=SOUTH, name="walker")
    game.spawn(Character(), NavAgent((-4, 0, 4)), position=(-4, 0, 3.5), name="sitter")
    game.advance(0.8, dt=1 / 30)
    game.save(file := tmp_path / "saved.json")
    game.advance(1, dt=1 / 30)
    expected = where(game, game.find("walker"))
    game.switch_level(file)
    game.step(0)
    walker, sitter = (game.get(game.find(name), NavAgent) for name in ("walker", "sitter"))
    assert (walker.goal, sitter.goal, sitter.arrived) == (game.find("flag"), (-4, 0, 4), True)
    game.advance(1, dt=1 / 30)
    assert where(game, game.find("walker")) == pytest.approx(expected, abs=1e-4)
    assert run_until(game, lambda: walker.arrived, 3)


def test_removing_the_agent_stops_its_character(game, ground):
    entity, _ = agent(game, (1, 0, 1), (7, 0, 1))
    game.advance(0.3)
    assert any(game.get(entity, Character).walk)
    esper.remove_component(entity, NavAgent)
    game.step()
    assert not any(game.get(entity, Character).walk)


@pytest.mark.parametrize("goal", [(1, 2), "door", True, 0, 1.5, (0, math.inf, 0)])
def test_a_bad_goal_is_refused(goal):
    with pytest.raises(ValueError, match="goal must be a point, an entity or None"):
        NavAgent(goal)


def test_an_agent_needs_a_character(game, ground):
    game.spawn(NavAgent((1, 0, 1)))
    with pytest.raises(GloamError, match="needs a Character"):
        game.step()


def test_the_overlay_draws_the_mesh_and_the_paths(game, ground):
    game.resize((64, 36))
    game.step()
    plain, game.overlay.navigation = game.stats.draw_calls, True
    game.step()
    assert game.stats.draw_calls == plain + 1
    agent(game, (1, 0, 1), (6, 0, 2))
    game.advance(0.1)
    ends = game._runtime.navigation.debug_lines(np.zeros(3))[-2:, :3]
    assert np.allclose(ends, [(1, 0, 1), (6, 0, 2)], atol=0.05)
