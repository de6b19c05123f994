"""What a ray hits, and what it passes through."""

import random

import pytest

from engine import (
    Collider,
    RigidBody,
)
from scene_helpers import component_of

DOWN = (0, -1, 0)


def test_a_ray_ignores_triggers_what_it_starts_in_and_what_it_is_told_to(game, ground):
    around, trigger, roof = (
        game.spawn("cube", Collider(trigger=y == 6), position=(0, y, 0)) for y in (8, 6, 4)
    )
    assert game.raycast((0, 8, 0), DOWN).entity == roof
    assert game.raycast((0, 8, 0), DOWN, triggers=True).entity == trigger
    assert game.raycast((0, 9, 0), (0, -7, 0), ignore=[around, roof]).distance == pytest.approx(9)
    assert game.raycast((0, 8, 0), DOWN, reach=3) is None
    with pytest.raises(ValueError, match="needs a direction"):
        game.raycast((0, 0, 0), (0, 0, 0))


def test_a_ray_sees_changes_made_since_the_last_frame(game, ground):
    game.step()
    crate = game.spawn("cube", Collider(), position=(0, 1, 0))
    assert game.raycast((0, 9, 0), DOWN).entity == crate
    component_of(crate).scale = 4
    assert game.raycast((0, 9, 0), DOWN).point.y == pytest.approx(3)
    component_of(crate).position.y = 2
    assert game.raycast((0, 9, 0), DOWN).point.y == pytest.approx(4)
    game.destroy(crate)
    assert game.raycast((0, 9, 0), DOWN).entity == ground


def test_rays_follow_a_collider_that_is_moved_in_a_pause(game):
    crate, game.paused = game.spawn("cube", Collider()), True
    for x in (2, 4, 6):
        component_of(crate).position.x = x
        game.step()
        assert game.raycast((x, 5, 0), DOWN).entity == crate


def test_a_body_stands_for_the_colliders_under_it(game, ground):
    cart, met = game.spawn(RigidBody(), position=(0, 0.6, 0)), []
    wheel = game.spawn("cube", Collider(), parent=cart)
    game.on("touch", lambda *pair: met.append(pair), cart)
    game.advance(0.5)
    hit = game.raycast((0, 5, 0), DOWN)
    assert (met, hit.entity, hit.body) == ([(cart, ground)], wheel, cart)
    hit = game.raycast((0, 5, 0), DOWN, ignore=[cart])
    assert (hit.entity, hit.body) == (ground, None)
    game.on("separate", lambda *pair: met.remove(pair), cart)
    game.spawn("cube", Collider(), parent=cart, position=(0, 3, 0))
    game.destroy(wheel)
    game.advance(0.1)
    assert met == []


def test_queries_after_a_few_changes_agree_with_those_after_a_whole_update(game, monkeypatch):
    def place():
        return tuple(rng.uniform(-4, 4) for _ in range(3))

    def spawn():
        body = [RigidBody(gravity_scale=0)] * (rng.random() < 0.3)
        collider = Collider(trigger=rng.random() < 0.2, layer=rng.choice(["a", "b"]))
        return game.spawn(rng.choice(["cube", "sphere"]), collider, *body, position=place())

    def answers(points):
        hits = [game.raycast((0, 9, 0), (x, y - 9, z), layers=["a"]) for x, y, z in points]
        hits += [game.sphere_cast((9, 0, 0), (x - 9, y, z), 0.2) for x, y, z in points]
        met = [it and (it.entity, round(it.distance, 3)) for it in hits]
        return met, [game.overlapping(it, 1, triggers=True) for it in points]

    monkeypatch.setattr("engine.physics.solver.queries._COPY_COST", 1)
    rng = random.Random(3)
    things = [spawn() for _ in range(30)]
    for _ in range(6):
        game.step()
        queries, points = game._active().physics.simulation().solver.queries, []
        for _ in range(4):
            points.append(tuple(component_of(things[-1]).position))
            game.destroy(things.pop(rng.choice([0, -1])))
            things.append(spawn())
            moved = component_of(rng.choice(things))
            points += [tuple(moved.position), tuple(component_of(things[-1]).position)]
            moved.position = place()
            found = answers(points := [*points, tuple(moved.position)])
        assert queries.recent.keys  # so Rapier's own tree was left alone
        queries.pipeline()
        assert found == answers(points)
