"""The "impact" event: once for each hit, with the speed that the two were closing at."""

import math

import pytest

from engine import Character, Collider, RigidBody, turned


def impacts_of(game, entity):
    seen = []
    game.on("impact", lambda _, *values: seen.append(values), entity)
    return seen


@pytest.mark.parametrize("height", [0.05, 0.7, 5, 40])
@pytest.mark.parametrize("mesh", ["sphere", "cube", None])
def test_a_fall_is_one_impact_at_the_speed_of_the_fall(game, ground, mesh, height):
    parts = (mesh, RigidBody()) if mesh else (Character(),)
    faller = game.spawn(*parts, position=(2, height + 0.5 * bool(mesh), 3))
    seen, under = impacts_of(game, faller), impacts_of(game, ground)
    game.step(5)
    [(other, speed, point)] = seen
    assert (other, speed) == (ground, pytest.approx(math.sqrt(2 * 9.81 * height), abs=0.17))
    assert point == pytest.approx((2, 0, 3), abs=0.05)
    assert under == [(faller, speed, point)]


def test_each_bounce_is_an_impact(game, ground):
    ball = game.spawn("sphere", RigidBody(), Collider(bounce=0.5), position=(0, 5.5, 0))
    seen = impacts_of(game, ball)
    game.step(2.6)
    assert [speed for _, speed, _ in seen] == pytest.approx([9.9, 4.95, 2.5], rel=0.12)


@pytest.mark.parametrize("speed", [1, 300])
def test_two_bodies_hit_at_their_closing_speed_along_the_normal(game, speed):
    one, other = (
        game.spawn(
            "cube",
            RigidBody(gravity_scale=0, velocity=(-side * speed, 0, 2)),
            position=(side, 0, 0),
        )
        for side in (-1, 1)
    )
    seen = impacts_of(game, one)
    game.step(1)
    assert [it[:2] for it in seen] == [(other, pytest.approx(2 * speed, rel=0.01))]


def test_resting_sliding_walking_and_triggers_are_no_impacts(game):
    seen = []
    game.on("impact", lambda *values: seen.append(values))
    for x in range(12):
        game.spawn("cube", Collider(), position=(x, -0.5, 0), scale=(1, 1, 9))
    game.spawn("cube", Collider(trigger=True), position=(3, 0, 0), scale=(1, 3, 9))
    for tier in range(3):
        game.spawn("cube", RigidBody(), position=(0, 0.5 + tier, 3))
    game.spawn("cube", RigidBody(velocity=(8, 0, 0)), position=(0, 0.5, 0))
    game.spawn("sphere", RigidBody(velocity=(5, 0, 0)), position=(0, 0.5, 1.5))
    game.spawn(Character(walk=(4, 0, 0)), position=(0, 0, -2))
    game.step(2)
    assert seen == []


def test_a_post_that_topples_hits_the_floor_that_it_stood_on(game, ground):
    lean = turned(10, (0, 0, 1))
    post = game.spawn("cube", RigidBody(), position=(0, 1, 0), rotation=lean, scale=(0.2, 2, 0.2))
    seen = impacts_of(game, post)
    game.step(4)
    assert 5 < max(speed for _, speed, _ in seen) < 8
    assert len(seen) <= 3


def test_a_body_hears_of_an_impact_on_its_child(game, ground):
    body = game.spawn(RigidBody(), position=(0, 1, 0))
    game.spawn("cube", Collider(), parent=body)
    seen = impacts_of(game, body)
    game.step(1)
    assert [other for other, *_ in seen] == [ground]
