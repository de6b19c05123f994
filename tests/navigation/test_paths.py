"""`App.find_path`, judged by exact geometry and by what a real Character can do."""

import itertools
import math

import numpy as np
import pytest

from engine import Character, Collider, Mesh, RigidBody, Transform, turned
from engine.navigation import mesh, search
from navigation_helpers import (
    ExactWays,
    along,
    box,
    distances_to,
    length_of,
    placing,
    two_rooms,
    where,
)

NORTH, SOUTH = (2, 0, -3), (2, 0, 3)


def tiles_of(game):
    (only,) = game._runtime.navigation._crowd.pathfinder.meshes.values()
    return dict(only.tiles)


def walks_through(game, start, goal, **sizes):
    """Return whether a Character gets from one point to another in a straight line."""
    way = np.subtract(goal, start)
    walker = game.spawn(Character(walk=way, **sizes), position=start)
    game.step(1)
    game.get(walker, Character).walk = 0, 0, 0
    game.step(0.5)
    end = where(game, walker)
    game.destroy(walker)
    return math.dist(end, goal) < 0.3


def hover(game, points):
    """Return how far each point is from the ground."""
    starts = [np.add(it, [(1e-4, 1, 1e-4), (-1e-4, 1, -1e-4)]) for it in points]  # round any seam
    hits = [[game.raycast(start, (0, -1, 0)) for start in pair] for pair in starts]
    return np.array([min(abs(hit.distance - 1) for hit in pair if hit) for pair in hits])


def test_on_open_ground_a_path_is_straight_and_its_ends_are_on_the_ground(game, ground):
    walker = game.spawn("capsule", Character(), position=(-19, 0.9, 3))
    path = game.find_path(walker, (22, 1.7, -14))
    assert np.allclose(path, [(-19, 0, 3), (22, 0, -14)])
    assert np.allclose(game.find_path((0, 0, 0), (0, 0, 0)), 0)


def test_there_is_no_path_with_no_ground_into_a_solid_or_through_the_air(game):
    assert game.find_path(NORTH, SOUTH) is None
    box(game, (0, -1, 0), (12, 1, 12))
    box(game, (-3, 0, 0), (4, 4, 4))
    assert game.find_path(NORTH, SOUTH)
    for goal in [(9, 0, 0), (-3, 0, 0), (-3, 4, 0), (2, 30, 3), (1e9, 0, 0)]:
        assert game.find_path(NORTH, goal) is None
    assert game.find_path((-3, 0, 1), (-3, 0, -1)) is None


@pytest.mark.parametrize("seed", range(2))
def test_paths_keep_clear_of_walls_and_are_within_a_tenth_of_the_shortest(game, ground, seed):
    rng, rectangles = np.random.default_rng(seed), []
    for x, z, width, depth, degrees in rng.uniform((-8, -8, 1, 0.1, 0), (8, 8, 7, 1, 180), (14, 5)):
        box(game, (x, 0, z), (width, 3, depth), degrees)
        rectangles.append((complex(x, z), complex(width, depth) / 2, 1j ** (-degrees / 90)))
    exact, bends = ExactWays(rectangles, 0.325), 0
    for start, step in rng.uniform(-9, 9, (40, 2, 2)) @ (1, 1j):
        goal = start + step * rng.choice([0.3, 1.5])
        if distances_to(rectangles, [start, goal]).min() < 0.33:
            continue
        path = game.find_path((start.real, 0, start.imag), (goal.real, 0, goal.imag))
        if (shortest := exact.shortest(start, goal)) < math.inf:
            assert length_of(path) < 1.1 * shortest
            assert distances_to(rectangles, along(path) @ (1, 0, 1j)).min() > 0.285
            bends += len(path) > 2
    assert bends > 5


@pytest.mark.parametrize(
    ("radius", "degrees", "shift", "thickness"),
    [
        (0.3, 0, (0, 0, 0), 0.02),
        (0.3, 90, (0.11, 0, 0.07), 3),
        (0.3, 37, (1e4, 500, -1e4), 0.2),
        (0.1, 88, (1.3, 0, 0.9), 2),
        (0.9, 45, (0.3, 0, 0), 0.2),
    ],
)
@pytest.mark.parametrize("spare", [-0.01, 0.055])
def test_a_gap_is_open_if_it_is_a_little_wider_than_the_walker(
    game, radius, degrees, shift, thickness, spare
):
    at = two_rooms(game, 2 * radius + spare, degrees, shift, thickness, half=4)
    path = game.find_path(at(2, 0, 2.7), at(-2, 0, -2.7), radius)
    assert (path is not None) == (spare > 0)


@pytest.mark.parametrize("height", [0.33, 0.38])
@pytest.mark.parametrize("step_height", [0.35, 0.5])
def test_a_step_is_climbed_if_a_character_can(game, ground, height, step_height):
    box(game, (0, 0, -3), (8, height, 4), 20)
    ends = (1, 0, 2), (1, height, -3)
    can = walks_through(game, *ends, step_height=step_height)
    assert bool(game.find_path(*ends, step_height=step_height)) == can == (height < step_height)


@pytest.mark.parametrize(("height", "can"), [(0.4, True), (0.6, False)])
@pytest.mark.parametrize("edge", [0, 0.1, 0.2])
def test_a_face_inside_a_step_is_a_foothold_if_a_character_reaches_it(
    game, ground, height, can, edge
):
    box(game, (4, 0, edge + 2), (6, 0.3, 4))
    box(game, (4, 0.3, edge + 2), (6, height - 0.3, 4))
    ends = (4, 0, 6), (4, height, 3)
    assert bool(game.find_path(*ends)) == walks_through(game, *ends) == can


@pytest.mark.parametrize(("degrees", "slope"), [(47, 50), (53, 50), (25, 20), (56, 60)])
def test_a_ramp_is_climbed_if_a_character_can(game, ground, degrees, slope):
    run = 3 / math.tan(math.radians(degrees))
    corners = [(x, y, z) for x in (-2, 2) for y, z in [(0, 0), (3, -run), (3, -9), (0, -9)]]
    game.spawn(Mesh(corners, [(0, 1, 2), (4, 5, 6), (3, 7, 0)]), Collider("hull"))
    ends = (0, 0, 1), (0, 3, -run - 1)
    path = game.find_path(*ends, slope=slope)
    assert bool(path) == walks_through(game, *ends, slope=slope) == (degrees < slope)
    assert not path or hover(game, path).max() < 1e-3


@pytest.mark.parametrize("room", [1.75, 1.85])
def test_a_low_ceiling_is_passed_if_a_character_can(game, room):
    two_rooms(game, 2)
    box(game, (0, room, 0), (3, 1, 0.04))
    ends = (0, 0, 2), (0, 0, -2)
    assert bool(game.find_path(*ends)) == walks_through(game, *ends) == (room > 1.8)
    assert game.find_path(*ends, height=1.2)


@pytest.mark.parametrize(
    ("rise", "run", "degrees"), [(0.2, 0.2, 0), (0.3, 0.4, 33), (0.15, 0.3, 90)]
)
def test_stairs_lead_to_the_floor_overhead(game, ground, rise, run, degrees):
    at, count = placing(degrees), round(3 / rise)
    box(game, at(0, 2.8, -3), (8, 0.2, 6), degrees)
    for step in range(count):
        box(game, at(3, 0, (step + 0.5) * run), (1.2, 3 - step * rise, run), degrees)
    path = game.find_path(at(-2, 0, -3), at(-2, 3, -3))
    assert np.allclose([path[0], path[-1]], [at(-2, 0, -3), at(-2, 3, -3)], atol=1e-5)
    assert length_of(path) > 2 * count * run
    assert hover(game, path).max() < 1e-3
    assert np.median(hover(game, along(path, 0.2))) < 0.15
    assert len(game.find_path(at(-3, 0, -3), at(1, 0, -4))) == 2


def test_a_drop_leads_down_and_not_up_unless_a_railing_closes_it(game, ground):
    box(game, (0, 0, 0), (4, 2, 4))
    top, bottom = (0, 2, 0), (5, 0, 0)
    assert [round(it.y, 3) for it in game.find_path(top, bottom)] == [2, 2, 0, 0]
    assert game.find_path(bottom, top) is None
    for degrees in range(0, 360, 90):
        box(game, placing(degrees)(1.95, 2.9, 0), (0.05, 0.05, 4), degrees)
    assert game.find_path(top, bottom) is None


@pytest.mark.parametrize(("gap", "is_open"), [(0.2, True), (2.5, False)])
def test_a_crack_is_stepped_over_and_a_chasm_is_not(game, gap, is_open):
    for sign in (-1, 1):
        box(game, (0, -1, 0.125 + sign * (2 + gap / 2)), (8, 1, 4))
    assert bool(game.find_path(SOUTH, NORTH)) == walks_through(game, SOUTH, NORTH) == is_open


def test_a_path_stays_on_a_plank(game):
    at = placing(25)
    for z in (-4, 4):
        box(game, at(0, -1, z), (6, 1, 4), 25)
    box(game, at(0, -0.1, 0), (0.6, 0.1, 4), 25)
    path = game.find_path(at(2, 0, 4), at(2, 0, -4))
    assert hover(game, path).max() < 1e-3


@pytest.mark.parametrize("shape", ["auto", "box", "hull", "mesh"])
@pytest.mark.parametrize("name", ["sphere", "capsule", "cylinder", "cone"])
def test_a_path_goes_round_any_shape(game, name, shape):
    box(game, (4, -1, 4), (7, 1, 7))
    solid = game.spawn(name, Collider(shape), position=(4, 1, 4), scale=3, rotation=turned(10))
    path = game.find_path((1, 0, 3.9), (7, 0, 4))
    assert 6.2 < length_of(path) < 9
    assert not [
        it for it in along(path, 0.2) if solid in game.overlapping(np.add(it, (0, 1, 0)), 0.28)
    ]


def test_a_goal_beside_a_wall_is_on_its_own_side_of_it(game):
    two_rooms(game, 0.3, thickness=0.02)
    assert game.find_path(SOUTH, (2, 0, 0.03))[-1] == pytest.approx((2, 0, 0.03), abs=1e-6)
    box(game, (2, 0, 0.4), (3, 3, 0.02))
    assert game.find_path(NORTH, (2, 0, 0.03)) is None


def test_triggers_dynamic_bodies_characters_and_ignored_layers_are_no_obstacles(game):
    two_rooms(game, 1)
    game.spawn(Character(), position=(0, 0, 0))
    box(game, (0, 0, 0), (1, 2, 0.1), trigger=True)
    box(game, (0, 0, 0), (1, 2, 0.1), 0, RigidBody())
    box(game, (0, 0, 0), (1, 2, 0.1), ignores=["default", "cats"], layer="bullets")
    assert game.find_path(SOUTH, NORTH)
    box(game, (0, 0, 0), (1, 2, 0.1), layer="fence", ignores="cats")
    assert game.find_path(SOUTH, NORTH) is None
    assert game.find_path(SOUTH, NORTH, ignores=["fence"])
    assert game.find_path(SOUTH, NORTH, layer="cats")


@pytest.mark.parametrize("kinematic", [False, True])
def test_a_door_changes_the_paths_as_it_comes_moves_shrinks_and_goes(game, kinematic):
    two_rooms(game, 1)
    assert game.find_path(SOUTH, NORTH)
    door = box(game, (0, 0, 0), (1, 2, 0.1), 0, *[RigidBody("kinematic")] * kinematic)
    place = game.get(door, Transform)
    assert game.find_path(SOUTH, NORTH) is None
    place.position.x = 1
    assert game.find_path(SOUTH, NORTH)
    place.position.x = 0.45
    assert game.find_path(SOUTH, NORTH) is None
    place.scale.x = 0.1
    assert game.find_path(SOUTH, NORTH)
    place.scale.x = 2
    assert game.find_path(SOUTH, NORTH) is None
    game.destroy(door)
    assert game.find_path(SOUTH, NORTH)


def test_only_the_tiles_on_the_way_are_built_and_only_those_near_a_change_again(game):
    game.spawn("plane", Collider(), scale=5000)
    ends = (1004, 0, 4), (1060, 0, 4)
    game.find_path(*ends)
    before = tiles_of(game)
    assert len(before) < 30
    box(game, (1028, 0, 4), (1, 3, 1))
    assert len(game.find_path(*ends)) > 2
    assert [key for key, tile in before.items() if tiles_of(game)[key] is not tile] == [(128, 0)]


def test_a_goal_that_is_shut_in_is_given_up_without_searching_the_world(game):
    game.spawn("plane", Collider(), scale=5000)
    two_rooms(game, 2, half=3)
    assert game.find_path((12, 0, 0), (1, 0, 1)) is None
    assert len(tiles_of(game)) < 60


def test_the_tiles_that_are_kept_and_searched_are_bounded(game, monkeypatch):
    monkeypatch.setattr(mesh, "MOST_TILES", 12)
    monkeypatch.setattr(search, "MOST_ISLANDS", 10)
    game.spawn("plane", Collider(), scale=5000)
    box(game, (0, 0, 0), (5000, 3, 1))
    assert game.find_path(SOUTH, NORTH) is None
    for x, _ in itertools.product((20, 100), range(2)):
        assert game.find_path((x, 0, 3), (x + 9, 0, 3))
    assert len(tiles_of(game)) < 24


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((0, 0), NORTH), "start must be three finite numbers"),
        ((NORTH, (0, math.nan, 0)), "goal must be three finite numbers"),
        ((NORTH, SOUTH, 0), "radius must be a number above 0"),
        ((NORTH, SOUTH, 50), "radius of at most 4"),
    ],
)
def test_bad_arguments_are_named(game, ground, arguments, message):
    with pytest.raises(ValueError, match=message):
        game.find_path(*arguments)
