"""Collision layers: what passes through what, and what rays and casts meet."""

import pytest

from engine import Character, Collider, GloamError, GloamWarning, RigidBody, Transform

DOWN = (0, -1, 0)
EITHER_SIDE = pytest.mark.parametrize(
    ("mover", "obstacle"),
    [({"ignores": ["wall"]}, {"layer": "wall"}), ({"layer": "ghost"}, {"ignores": "ghost"})],
)


def play(game, seconds):
    for _ in range(round(seconds * 10)):
        game.step(0.1)


def touches_of(game, entity):
    met = []
    game.on("touch", lambda _, other: met.append(other), entity)
    return met


@EITHER_SIDE
@pytest.mark.parametrize("trigger", [False, True])
def test_a_body_falls_through_an_ignored_layer_with_no_event(
    game, ground, mover, obstacle, trigger
):
    shelf = game.spawn("cube", Collider(trigger=trigger, **obstacle), position=(0, 2, 0))
    ball = game.spawn("sphere", RigidBody(), Collider(**mover), position=(0, 4, 0))
    met = touches_of(game, ball)
    play(game, 1.5)
    assert game.get(ball, Transform).position.y == pytest.approx(0.5, abs=0.01)
    assert ground in met
    assert shelf not in met


@EITHER_SIDE
@pytest.mark.parametrize("trigger", [False, True])
def test_two_fast_bodies_pass_through_each_other(game, mover, obstacle, trigger):
    one, other = (
        game.spawn(
            "sphere",
            RigidBody(velocity=(-200 * side, 0, 0), gravity_scale=0),
            collider,
            position=(5 * side, 0, 0),
            scale=0.2,
        )
        for side, collider in ((-1, Collider(**mover)), (1, Collider(trigger=trigger, **obstacle)))
    )
    met = touches_of(game, one)
    game.step(0.1)
    assert [game.get(it, Transform).position.x for it in (one, other)] == pytest.approx([15, -15])
    assert not met


@EITHER_SIDE
@pytest.mark.parametrize("by_collider", [False, True])
def test_a_character_walks_through_walls_steps_and_triggers(
    game, ground, mover, obstacle, by_collider
):
    game.spawn("cube", Collider(**obstacle), position=(1, 1, 0), scale=(0.2, 2, 4))
    game.spawn("cube", Collider(trigger=True, **obstacle), position=(2, 1, 0))
    game.spawn("cube", Collider(**obstacle), position=(4, 0, 0), scale=(2, 0.4, 4))
    parts = [Character(), Collider(size=0.5, **mover)] if by_collider else [Character(**mover)]
    parts[0].walk = 4, 0, 0
    met = touches_of(game, walker := game.spawn(*parts, position=(0, 0, 0)))
    play(game, 1)
    assert game.get(walker, Transform).position == pytest.approx((4, 0, 0), abs=0.02)
    assert set(met) == {ground}


def test_a_change_of_layers_drops_a_sleeping_body_and_a_standing_character(game, ground):
    game.spawn("cube", shelf := Collider(layer="shelf"), position=(0, 1, 0), scale=(9, 1, 9))
    crate = game.spawn("cube", RigidBody(), Collider(layer="crate"), position=(0, 2, 0))
    walker = game.spawn(legs := Character(), position=(2, 1.5, 0))
    play(game, 1.5)
    shelf.ignores = ["crate"]
    play(game, 1)
    heights = [game.get(it, Transform).position.y for it in (crate, walker)]
    assert heights == pytest.approx([0.5, 1.5], abs=0.02)
    legs.ignores = ["shelf"]
    play(game, 1)
    assert game.get(walker, Transform).position.y == pytest.approx(0, abs=0.02)


def test_rays_casts_and_overlaps_meet_only_the_layers_that_they_are_given(game, ground):
    roof = game.spawn("cube", Collider(layer="roof", ignores="default"), position=(0, 2, 0))
    for layers, first in ((None, roof), (["default"], ground), ("roof", roof)):
        assert game.raycast((0, 9, 0), DOWN, layers=layers).entity == first
        assert game.sphere_cast((0, 9, 0), DOWN, 0.2, layers=layers).entity == first
    assert game.raycast((0, 9, 0), DOWN, layers=[]) is None
    assert game.overlapping((0, 1, 0), 2, layers=["roof", "bullets"]) == [roof]
    with pytest.raises(ValueError, match="names of layers"):
        game.raycast((0, 9, 0), DOWN, layers=3)


def test_a_misspelt_layer_is_reported(game):
    game.spawn("cube", Collider(layer="player"))
    with pytest.warns(GloamWarning, match="'plaeyr': did you mean 'player'"):
        game.raycast((0, 9, 0), DOWN, layers=["plaeyr"])
    game.spawn("cube", Collider(ignores=["players"]))
    with pytest.warns(GloamWarning, match="'players': did you mean 'player'"):
        game.step()


def test_the_33rd_layer_is_refused_until_another_is_no_longer_used(game):
    first, *_ = (game.spawn("cube", Collider(layer=f"team {n}")) for n in range(31))
    game.step()
    last = game.spawn("cube", Collider(layer="one more"))
    for _ in range(2):
        with pytest.raises(GloamError, match="32 collision layers"):
            game.step()
    game.destroy(first)
    assert game.overlapping((0, 0, 0), 1, layers="one more") == [last]


@pytest.mark.parametrize("fields", [{"layer": ""}, {"layer": 1}, {"ignores": [2]}, {"ignores": 2}])
def test_a_layer_is_a_name(fields):
    with pytest.raises(ValueError, match="name of a layer"):
        Collider(**fields)
