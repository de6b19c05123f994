"""What a moving sphere hits, and what a still one overlaps."""

import pytest

from engine import Character, Collider, RigidBody

DOWN = (0, -1, 0)


@pytest.mark.parametrize("shape", ["auto", "mesh"])
@pytest.mark.parametrize("x", [0, 10_000])
def test_the_distance_is_how_far_the_centre_went(game, shape, x):
    floor = game.spawn("plane", Collider(shape), position=(x, 0, 0), scale=500)
    hit = game.sphere_cast((x + 1, 4.5, 2), (3, -4, 0), 0.5)
    assert (hit.entity, hit.distance) == (floor, pytest.approx(5, abs=1e-4))
    assert hit.point == pytest.approx((x + 4, 0, 2), abs=2e-3)
    assert hit.normal == pytest.approx((0, 1, 0), abs=1e-3)
    assert game.sphere_cast((x + 1, 4.5, 2), (3, -4, 0), 0.5, reach=4.9) is None


def test_a_sphere_meets_an_edge_that_a_ray_misses(game):
    crate = game.spawn("cube", RigidBody())
    assert game.sphere_cast((0.8, 5, 0), DOWN, 0) is None
    hit = game.sphere_cast((0.8, 5, 0), DOWN, 0.5)
    assert (hit.body, hit.distance) == (crate, pytest.approx(4.1, abs=1e-4))
    assert hit.normal == pytest.approx((0.6, 0.8, 0), abs=1e-3)


@pytest.mark.parametrize("shape", ["auto", "mesh"])
def test_a_sphere_leaves_what_it_starts_in_and_is_stopped_by_what_it_presses_on(game, shape):
    floor = game.spawn("plane", Collider(shape), scale=20)
    game.spawn(Character(), position=(0, 0, 0))
    assert game.sphere_cast((0, 1, 0), DOWN, 0.2).distance == pytest.approx(0.8, abs=1e-4)
    assert game.sphere_cast((3, 0.1, 0), (1, 1, 0), 0.2) is None
    hit = game.sphere_cast((3, 0.1, 0), DOWN, 0.2)
    assert (hit.entity, hit.distance) == (floor, 0)


def test_overlapping_lists_what_a_sphere_touches(game, ground):
    crate = game.spawn("cube", RigidBody(), position=(2, 2, 0))
    zone = game.spawn("cube", Collider(trigger=True), position=(0, 2, 0))
    walker = game.spawn(Character(), position=(-1, 0, 0))
    assert game.overlapping((0, 2, 0), 1.4) == [walker]
    assert game.overlapping((0, 2, 0), 2.1, ignore=[walker]) == [ground, crate]
    assert game.overlapping((0, 2, 0), 0, triggers=True) == [zone]


def test_a_sphere_needs_a_radius_and_meets_nothing_in_an_empty_world(game):
    assert game.sphere_cast((0, 0, 0), DOWN, 1) is None
    assert game.overlapping((0, 0, 0), 1) == []
    for radius in (-1, float("nan"), "big"):
        with pytest.raises(ValueError, match="radius must be"):
            game.overlapping((0, 0, 0), radius)
