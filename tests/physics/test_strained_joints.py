"""Joints hold, or give way calmly, when the game asks too much of them."""

import itertools

import pytest
from pyglm import glm

from engine import Character, Joint, RigidBody, Transform


def place_of(game, entity):
    return game.get(entity, Transform).world_position


def chain(game, count, first=None, scale=0.2):
    """Return level links along x, 0.3 m apart, of which the first hangs on `first`."""
    links = [first]
    for index in range(count):
        joint = Joint("ball", links[-1], anchor=(-0.15 / scale, 0, 0))
        links.append(
            game.spawn("sphere", RigidBody(), joint, position=(0.3 * index, 1, 0), scale=scale)
        )
    return links[1:]


def top_speed(game, links, seconds):
    speeds = []
    for _ in range(round(seconds * 20)):
        game.step(0.05)
        speeds += [glm.length(game.get(it, RigidBody).velocity) for it in links]
    return max(speeds)


def test_a_chain_that_whips_into_itself_keeps_its_links_together(game):
    links = chain(game, 30, scale=0.3)
    game.step(3)
    for _ in range(40):
        game.step(0.05)
        places = [place_of(game, it) for it in links]
        assert max(itertools.starmap(glm.distance, itertools.pairwise(places))) < 0.305


def test_a_fast_link_still_hits_a_thin_body(game):
    pair = RigidBody(velocity=(0, 0, -90), gravity_scale=0), RigidBody(gravity_scale=0)
    pair[1].velocity = pair[0].velocity
    first = game.spawn("sphere", pair[0], scale=0.1)
    game.spawn("sphere", pair[1], Joint("ball", first), position=(0.2, 0, 0), scale=0.1)
    sheet = RigidBody(mass=1000, gravity_scale=0)
    game.spawn("cube", sheet, position=(0, 0, -5.3), scale=(4, 4, 0.02))
    game.step(0.25)
    assert place_of(game, first).z > -5.5


@pytest.mark.parametrize(("force", "breaks"), [(92, True), (105, False)])
def test_a_rope_of_no_length_bears_only_the_weight_on_it(game, force, breaks):
    game.spawn(
        "cube", RigidBody(mass=10), joint := Joint("rope", break_force=force), position=(0, 5, 0)
    )
    game.step(1)
    assert joint.broken == breaks


@pytest.mark.parametrize("count", [2, 10])
def test_a_chain_gives_way_to_a_character_who_walks_too_far_and_is_joined_again(
    game, ground, count
):
    links, end = chain(game, count), 0.3 * count - 0.15
    walker = game.spawn(legs := Character(walk=(2, 0, 0)), position=(end, 0, 0))
    game.spawn(Joint("ball", walker), parent=links[-1], position=(0.75, 0, 0))
    assert top_speed(game, links, 1) < 2
    assert place_of(game, links[-1]) == pytest.approx((end - 0.15, 1, 0), abs=0.05)
    legs.walk = -2.2, 0, 0
    top_speed(game, links, 1)
    legs.walk = 0, 0, 0
    game.step(0.5)
    hand = place_of(game, walker) + glm.vec3(0, 1, 0)
    assert glm.distance(place_of(game, links[-1]), hand) == pytest.approx(0.15, abs=0.01)


def test_a_chain_gives_way_beside_a_rope_that_is_pulled_too_far(game, ground):
    links = chain(game, 5)
    walker = game.spawn(Character(walk=(2, 0, 0)), position=(2.4, 0, 0))
    game.spawn(Joint("rope", walker), parent=links[-1])
    assert top_speed(game, links, 1) < 20  # it shakes, but does not explode


def test_a_character_passes_through_what_it_carries_until_it_lets_go(game, ground):
    touches, walker = [], game.spawn(Character(walk=(0, 0, 2)))
    joint = Joint("ball", walker, anchor=(0, 1, 0))
    lamp = game.spawn("cube", RigidBody(), joint, position=(0, 1, 0.2), scale=0.3)
    game.on("touch", lambda _, other: touches.append(other), lamp)
    game.advance(1)
    assert place_of(game, walker) == pytest.approx((0, 0, 2), abs=0.01)
    game.get(walker, Character).walk = 0, 0, 0
    game.get(lamp, RigidBody).damping = 10
    game.step(2)
    assert place_of(game, lamp) == pytest.approx((0, 1, 2.2), abs=0.02)
    assert not touches
    joint.broken = True
    game.step(0.25)
    assert walker in touches


def test_a_joint_that_can_break_does_so_and_does_not_give_way(game):
    puller, joint = game.spawn(), Joint("ball", break_force=5000)
    body = game.spawn("cube", RigidBody(mass=1), joint)
    game.spawn(Joint("ball", puller), parent=body)
    game.step()
    game.tween(puller, 0.5, position=(2, 0, 0))
    game.advance(0.75)
    assert joint.broken
    assert place_of(game, body) == pytest.approx((2, 0, 0), abs=0.01)


def test_kinematic_supports_that_stand_still_bear_any_load(game):
    posts = [game.spawn(RigidBody("kinematic"), position=(x, 1, 0)) for x in (-1, 1)]
    shelf = game.spawn("cube", RigidBody(mass=1), scale=(2, 0.1, 1))
    for post, x in zip(posts, (-0.5, 0.5), strict=True):
        game.spawn(Joint("fixed", post), parent=shelf, position=(x, 0, 0))
    game.spawn("cube", RigidBody(mass=50), position=(0, 0.55, 0))
    game.step(1)
    assert place_of(game, shelf) == pytest.approx((0, 0, 0), abs=0.02)


@pytest.mark.parametrize("index", [0, 4, 9])
def test_a_teleported_link_of_a_hanging_chain_is_put_back(game, index):
    game.settings.gravity = 9.81, 0, 0
    links = chain(game, 10)
    game.step(0.1)
    game.get(links[index], Transform).position = -1, 3, 0
    assert top_speed(game, links, 0.25) < 0.2
    assert place_of(game, links[-1]) == pytest.approx((2.7, 1, 0), abs=0.01)


@pytest.mark.parametrize("are_both_moved", [False, True])
def test_a_span_comes_along_only_if_both_of_its_posts_are_teleported(game, are_both_moved):
    posts = [game.spawn(), game.spawn()]
    links = chain(game, 10, posts[0])
    game.spawn(Joint("ball", posts[1]), parent=links[-1], position=(0.75, 0, 0))
    game.step(0.5)
    for post in posts[not are_both_moved :]:
        game.get(post, Transform).position.x = 50
    assert top_speed(game, links, 0.25) < 2
    assert place_of(game, links[-1]).x == pytest.approx(2.7 + 50 * are_both_moved, abs=0.05)


def test_a_body_is_drawn_any_distance_against_a_spring(game):
    puller = game.spawn()
    body = game.spawn("cube", RigidBody(mass=1), Joint("spring", stiffness=500))
    game.spawn(Joint("ball", puller), parent=body)
    game.step()
    game.tween(puller, 0.25, position=(2, 0, 0))
    game.advance(0.5)
    assert place_of(game, body) == pytest.approx((2, 0, 0), abs=0.02)
